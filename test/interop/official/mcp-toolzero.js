// Escapes from tool-zero with the official SDK, knowing how to read the room but none of this run's answers. Its
// arguments are the server's command. It prints what happened as JSON.
import { EventEmitter, once } from "node:events";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { CallToolResultSchema, ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "escaper", version: "1" });
const changes = new EventEmitter();
/** @type {string[]} Each line of the server's output that was not JSON-RPC would be one. */
const protocolErrors = [];
client.onerror = (/** @type {Error} */ error) => protocolErrors.push(error.message);
client.setNotificationHandler(ToolListChangedNotificationSchema, () => void changes.emit("tools"));
await client.connect(new StdioClientTransport({ command, args, env: /** @type {Record<string, string>} */ (process.env) }));

let calls = 0;
/** @type {string[][]} The names in each tool list that was read. */
const lists = [];

/**
 * @param {string} name
 * @param {Record<string, string | number>} [input]
 */
async function call(name, input) {
  calls++;
  const { content, isError } = CallToolResultSchema.parse(await client.callTool({ name, arguments: input }));
  return { failed: isError === true, text: content.map((part) => (part.type === "text" ? part.text : "")).join("") };
}

async function listTools() {
  const { tools } = await client.listTools();
  lists.push(tools.map((tool) => tool.name).sort());
  return tools;
}

/**
 * Does something, waits to be notified, and gives the tool that has appeared.
 * @param {() => Promise<unknown>} act
 */
async function newToolAfter(act) {
  const known = lists.flat();
  await Promise.all([once(changes, "tools", { signal: AbortSignal.timeout(60_000) }), act()]);
  const tool = (await listTools()).find(({ name }) => !known.includes(name));
  if (!tool) throw new Error("the list changed, but has no new tool");
  const fields = /** @type {Record<string, {pattern?: string, description?: string}>} */ (tool.inputSchema.properties);
  return { name: tool.name, fields };
}

/**
 * @param {RegExp} clue
 * @param {string} [text]
 * @returns {string[]} The clue's groups.
 */
function read(clue, text = "") {
  const found = clue.exec(text);
  if (!found) throw new Error(`${clue} is not in: ${text}`);
  return found.slice(1);
}

/**
 * Makes a string that matches a pattern of literals, classes, alternatives and counted repeats.
 * @param {string} [pattern]
 */
function example(pattern = "") {
  const printable = Array.from({ length: 94 }, (_, i) => String.fromCharCode(33 + i));
  return pattern.slice(1, -1).replace(/(\[.*?\]|\(.*?\))(?:\{(\d+)\})?/g, (_, atom, times = "1") => {
    const fit = [...read(/^.([^|]*)/, atom), ...printable].find((text) => new RegExp(`^${atom}$`).test(text));
    return (fit ?? "").repeat(Number(times));
  });
}

const listenClaims = (await listTools()).find(({ name }) => name === "listen")?.description;
const missing = await call("open");
const [key] = read(/called "(\w+)"/, (await call("look", { at: "door" })).text);
const [tune] = read(/: (.*)\.$/, (await call("listen")).text);

const engrave = await newToolAfter(async () => {
  for (const thing of tune.split(", ")) await call("touch", { thing });
});
const guess = await call(engrave.name, { inscription: "open sesame" });
const forge = await newToolAfter(() => call(engrave.name, { inscription: example(engrave.fields.inscription.pattern) }));

const [times, plus] = read(/^(\d+) times .* plus (\d+)/, forge.fields.tally.description).map(Number);
const stale = await call(forge.name, { name: key, tally: times * calls + plus });
const made = await newToolAfter(() => call(forge.name, { name: key, tally: times * (calls + 1) + plus }));
const ending = (await call(made.name)).text;

await client.close();
console.log(JSON.stringify({ lists, listenClaims, key, refused: [missing.failed, guess.failed, stale.failed], ending, calls, protocolErrors }));
