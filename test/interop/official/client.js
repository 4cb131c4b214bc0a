// The official client, behind a route by which the Go test tells it what to buy.
import { decodePaymentResponseHeader, wrapFetchWithPayment, x402Client } from "@x402/fetch";
import { createEd25519Signer, USDC_TESTNET_ADDRESS } from "@x402/stellar";
import { ExactStellarScheme } from "@x402/stellar/exact/client";
import express from "express";

import { network } from "./network.js";

/**
 * Serves POST /?url=…, which posts its own body to that URL, pays, and tells what came back.
 * @param {string} secret The buyer's key.
 * @param {string} rpcURL It must be HTTPS.
 * @returns {express.Router}
 */
export function client(secret, rpcURL) {
  const buyer = new x402Client().register(network, new ExactStellarScheme(createEd25519Signer(secret, network), { url: rpcURL }));
  // The Stellar scheme is older than spend controls, and names no asset to them.
  buyer.setSpendControls({ allowedAssets: [{ network, asset: USDC_TESTNET_ADDRESS }] });
  const payingFetch = wrapFetchWithPayment(fetch, buyer);

  return express.Router().post("/", express.text(), async (request, response) => {
    const reply = await payingFetch(String(request.query.url), {
      method: "POST",
      headers: { "Content-Type": "text/plain" },
      body: request.body,
    });
    const receipt = reply.headers.get("Payment-Response");
    response.json({
      status: reply.status,
      body: await reply.text(),
      settlement: receipt ? decodePaymentResponseHeader(receipt) : null,
    });
  });
}
