// The official facilitator, which comes with no HTTP server of its own.
import { x402Facilitator } from "@x402/core/facilitator";
import { createEd25519Signer } from "@x402/stellar";
import { ExactStellarScheme } from "@x402/stellar/exact/facilitator";
import express from "express";

import { network } from "./network.js";

/**
 * Serves /verify, /settle and /supported.
 * @param {string} secret The key of the account that submits and pays the fees.
 * @param {string} rpcURL
 * @returns {express.Router}
 */
export function facilitator(secret, rpcURL) {
  const scheme = new ExactStellarScheme([createEd25519Signer(secret, network)], { rpcConfig: { url: rpcURL } });
  const official = new x402Facilitator().register(network, scheme);

  return express
    .Router()
    .use(express.json())
    .get("/supported", (_, response) => {
      response.json(official.getSupported());
    })
    .post("/verify", async ({ body }, response) => {
      response.json(await official.verify(body.paymentPayload, body.paymentRequirements));
    })
    .post("/settle", async ({ body }, response) => {
      response.json(await official.settle(body.paymentPayload, body.paymentRequirements));
    });
}
