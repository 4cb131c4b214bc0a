// The official middleware and facilitator, for bench/run. It reads its settings from the first line of its input,
// prints the URL that it sells, and exits when its input ends.
import { once } from "node:events";
import { createInterface } from "node:readline";
import { x402Facilitator } from "@x402/core/facilitator";
import { paymentMiddleware, x402ResourceServer } from "@x402/express";
import { createEd25519Signer } from "@x402/stellar";
import { ExactStellarScheme as FacilitatorScheme } from "@x402/stellar/exact/facilitator";
import { ExactStellarScheme as ServerScheme } from "@x402/stellar/exact/server";
import express from "express";
import { network } from "./network.js";

const input = createInterface(process.stdin).on("close", () => process.exit());
/** @type {{rpcURL: string, payTo: string, secrets: string[]}} */
const { rpcURL, payTo, secrets } = JSON.parse((await once(input, "line"))[0]);

const signers = secrets.map((secret) => createEd25519Signer(secret, network));
const facilitator = new x402Facilitator().register(network, new FacilitatorScheme(signers, { rpcConfig: { url: rpcURL } }));

// The middleware calls the facilitator with no HTTP between them, as souk's paywall calls its own.
const resources = new x402ResourceServer({
  verify: (payment, requirements) => facilitator.verify(payment, requirements),
  settle: (payment, requirements) => facilitator.settle(payment, requirements),
  getSupported: async () => /** @type {import("@x402/core/types").SupportedResponse} */ (facilitator.getSupported()),
});
// The Stellar scheme is older than payment flows, which the core demands that it declares.
const scheme = Object.assign(new ServerScheme(), {
  defaultAssetTransferMethod: "default",
  paymentFlows: { default: /** @type {const} */ ({ supported: ["authorization"], default: "authorization" }) },
});
resources.register(network, scheme);

const server = express()
  .use(paymentMiddleware({ "POST /echo": { accepts: { scheme: "exact", network, payTo, price: "$0.001" } } }, resources))
  .post("/echo", express.json(), ({ body }, response) => {
    response.json(body);
  })
  .listen(0, "127.0.0.1");
await once(server, "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
console.log(JSON.stringify(`http://127.0.0.1:${port}/echo`));
