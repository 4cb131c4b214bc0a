// Runs the three official roles on loopback. It reads its settings from the first line of its input, prints its URL,
// and exits when its input ends.
import { once } from "node:events";
import { createInterface } from "node:readline";

import express from "express";

import { client } from "./client.js";
import { facilitator } from "./facilitator.js";
import { paywall } from "./paywall.js";

/**
 * @typedef {object} Settings
 * @property {string} rpcURL
 * @property {string} buyerSecret
 * @property {string} sponsorSecret
 * @property {string} payTo
 * @property {string} soukFacilitatorURL
 */

const input = createInterface(process.stdin).on("close", () => process.exit());
/** @type {Settings} */
const settings = JSON.parse((await once(input, "line"))[0]);

const app = express();
app.use("/client", client(settings.buyerSecret, settings.rpcURL));
app.use("/facilitator", facilitator(settings.sponsorSecret, settings.rpcURL));

const server = app.listen(0, "127.0.0.1");
await once(server, "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
const url = `http://127.0.0.1:${port}`;

// A paywall asks its facilitator what it supports at once, so it is added only now.
app.use(paywall("/paywall/official", settings.payTo, `${url}/facilitator`));
app.use(paywall("/paywall/souk", settings.payTo, settings.soukFacilitatorURL));
console.log(url);
