// The official MCP client buys from the market over both transports, and pays for itself with the official x402
// client. It reads its settings from its input, and prints what it saw.
import { text } from "node:stream/consumers";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { x402Client } from "@x402/core/client";
import { createEd25519Signer, USDC_TESTNET_ADDRESS } from "@x402/stellar";
import { ExactStellarScheme } from "@x402/stellar/exact/client";

import { network } from "./network.js";

/**
 * @typedef {object} Settings
 * @property {string} url The node's.
 * @property {string} apiKey
 * @property {import("@modelcontextprotocol/sdk/client/stdio.js").StdioServerParameters} stdio How to start souk mcp.
 * @property {string} operatorURL A POST to it lists a worker for "tides".
 * @property {string} rpcURL It must be HTTPS.
 * @property {string} buyerSecret
 */

/** @type {Settings} */
const settings = JSON.parse(await text(process.stdin));

/** @param {import("@modelcontextprotocol/sdk/shared/transport.js").Transport} transport */
async function connect(transport) {
  const client = new Client({ name: "interop", version: "1" });
  await client.connect(transport);
  return client;
}

/** @param {Client} client */
async function toolNames(client) {
  return (await client.listTools()).tools.map((tool) => tool.name);
}

/**
 * Gives the first list that is as wanted, of those read after a notification.
 * @param {Client} client
 * @param {(names: string[]) => boolean} wanted
 * @returns {Promise<string[]>}
 */
function whenNotified(client, wanted) {
  return new Promise((resolve) => {
    client.setNotificationHandler(ToolListChangedNotificationSchema, async () => {
      const names = await toolNames(client);
      if (wanted(names)) resolve(names);
    });
  });
}

const job = { name: "hire_math", arguments: { expression: "17 * 23" } };

/**
 * Buys the one job that the allowance has room for, and sees its tool go.
 * @param {Client} client
 * @param {string[]} listed
 */
async function spendAll(client, listed) {
  const gone = whenNotified(client, (names) => !names.includes(job.name));
  /** @type {(string | undefined)[]} */
  const progress = [];
  const bought = await client.callTool(job, undefined, { onprogress: ({ message }) => progress.push(message) });
  const spentOut = await gone;
  const stale = await client.callTool(job);
  await client.close();
  return { listed, progress, bought: bought.structuredContent, spentOut, stale: stale.structuredContent };
}

async function payForItself() {
  const signer = createEd25519Signer(settings.buyerSecret, network);
  const wallet = new x402Client().register(network, new ExactStellarScheme(signer, { url: settings.rpcURL }));
  wallet.setSpendControls({ allowedAssets: [{ network, asset: USDC_TESTNET_ADDRESS }] });
  const client = await connect(new StreamableHTTPClientTransport(new URL(`${settings.url}/mcp?wallet=own`)));
  const terms = /** @type {import("@x402/core/types").PaymentRequired} */ ((await client.callTool(job)).structuredContent);
  const paid = await client.callTool({ ...job, _meta: { "x402/payment": await wallet.createPaymentPayload(terms) } });
  await client.close();
  return { output: paid.structuredContent, settlement: paid._meta?.["x402/payment-response"] };
}

const requestInit = { headers: { Authorization: `Bearer ${settings.apiKey}` } };
const clients = await Promise.all([
  connect(new StreamableHTTPClientTransport(new URL(`${settings.url}/mcp`), { requestInit })),
  connect(new StdioClientTransport(settings.stdio)),
]);
await Promise.all(clients.map(toolNames));
const listings = Promise.all(clients.map((client) => whenNotified(client, (names) => names.includes("hire_tides"))));
await fetch(settings.operatorURL, { method: "POST" });
const listed = await listings;
const [http, stdio] = await Promise.all(clients.map((client, i) => spendAll(client, listed[i])));
console.log(JSON.stringify({ capped: { http, stdio }, ownWallet: await payForItself() }));
