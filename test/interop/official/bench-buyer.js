// The official client, for bench/run. Each line of its input asks for a round of calls, and it answers with their times.
import { createInterface } from "node:readline";
import { wrapFetchWithPayment, x402Client } from "@x402/fetch";
import { createEd25519Signer, USDC_TESTNET_ADDRESS } from "@x402/stellar";
import { ExactStellarScheme } from "@x402/stellar/exact/client";
import { network } from "./network.js";

/**
 * Each caller makes one call after another, until either bound is reached.
 * @typedef {object} Round
 * @property {string} rpcURL
 * @property {string} secret
 * @property {string} url
 * @property {string} body
 * @property {number} callers
 * @property {number} calls
 * @property {number} nanoseconds
 */

const now = () => Math.round(performance.now() * 1e6);

/** @param {Round} round */
async function run({ rpcURL, secret, url, body, callers, calls, nanoseconds }) {
  const buyer = new x402Client().register(network, new ExactStellarScheme(createEd25519Signer(secret, network), { url: rpcURL }));
  buyer.setSpendControls({ allowedAssets: [{ network, asset: USDC_TESTNET_ADDRESS }] });
  const payingFetch = wrapFetchWithPayment(fetch, buyer);

  /** @type {number[]} */
  const times = [];
  let begun = 0;
  const start = now();
  const caller = async () => {
    while (now() - start < nanoseconds && begun < calls) {
      begun++;
      const sent = now();
      const reply = await payingFetch(url, { method: "POST", headers: { "Content-Type": "application/json" }, body });
      if ((await reply.text()) === body && reply.ok) {
        times.push(now() - sent);
      }
    }
  };
  await Promise.all(Array.from({ length: callers }, caller));
  return { times, failed: begun - times.length, elapsed: now() - start };
}

for await (const line of createInterface(process.stdin)) {
  console.log(JSON.stringify(await run(JSON.parse(line))));
}
