// The official express paywall.
import { HTTPFacilitatorClient } from "@x402/core/server";
import { paymentMiddleware, x402ResourceServer } from "@x402/express";
import { ExactStellarScheme } from "@x402/stellar/exact/server";
import express from "express";

import { network } from "./network.js";

/**
 * Sells a request's body back in capitals for $0.001, and declines an empty one.
 * @param {string} path
 * @param {string} payTo
 * @param {string} facilitatorURL
 * @returns {express.Router}
 */
export function paywall(path, payTo, facilitatorURL) {
  // The Stellar scheme is older than payment flows, which the core demands that it declares.
  const scheme = Object.assign(new ExactStellarScheme(), {
    defaultAssetTransferMethod: "default",
    paymentFlows: { default: /** @type {const} */ ({ supported: ["authorization"], default: "authorization" }) },
  });
  const server = new x402ResourceServer(new HTTPFacilitatorClient({ url: facilitatorURL })).register(network, scheme);

  return express
    .Router()
    .use(paymentMiddleware({ [`POST ${path}`]: { accepts: { scheme: "exact", network, payTo, price: "$0.001" } } }, server))
    .post(path, express.text(), ({ body }, response) => {
      if (body) {
        response.send(body.toUpperCase());
      } else {
        response.status(422).end();
      }
    });
}
