// Makes tool calls with the current official MCP client. It reads a list of visits from its input, and prints what each
// saw. mcp_calls.py does the same in Python.
import { text } from "node:stream/consumers";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

/**
 * @typedef {object} Visit
 * @property {"legacy" | "auto"} mode How the protocol's version is agreed.
 * @property {string} url
 * @property {string} key
 * @property {import("@modelcontextprotocol/client/stdio").StdioServerParameters} [stdio] Given in place of the URL.
 * @property {{name: string, arguments: Record<string, string>}[]} calls
 */

/** @param {Visit} visit */
async function run({ mode, url, key, stdio, calls }) {
  const client = new Client({ name: "interop", version: "1" }, { versionNegotiation: { mode } });
  const requestInit = { headers: { Authorization: `Bearer ${key}` } };
  await client.connect(stdio ? new StdioClientTransport(stdio) : new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  const tools = (await client.listTools()).tools.map((tool) => tool.name);
  const results = [];
  for (const call of calls) {
    const { content, isError } = await client.callTool(call);
    results.push({ failed: isError === true, text: content.map((part) => (part.type === "text" ? part.text : "")).join("") });
  }
  const version = client.getNegotiatedProtocolVersion();
  await client.close();
  return { version, tools, results };
}

const seen = [];
for (const visit of JSON.parse(await text(process.stdin))) seen.push(await run(visit));
console.log(JSON.stringify(seen));
