// Plays a whole match with the official MCP client, at the node whose URL is the argument. It prints an Account.
import { EventEmitter, once } from "node:events";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

/**
 * @typedef {{x: number, y: number}} Tile
 * @typedef {{name: string, at: Tile, fall?: object}} Body
 * @typedef {object} Report
 * @property {string} phase
 * @property {boolean} yourTurn
 * @property {number} secondsRemaining
 * @property {Body} you
 * @property {string[]} tools
 * @property {{fighters: Body[], monsters: Body[], floor: {name: string, grants: string, at: Tile}[], winner?: string}} board
 */

/**
 * @typedef {object} Account
 * @property {string} arena
 * @property {string} verb the first weapon's
 * @property {Record<string, string[]>} lists the tools at each stage, as listed after a notification
 * @property {string} staleCall
 * @property {number} secondsRemaining
 * @property {string} winner
 */

const joined = await fetch(`${process.argv[2]}/api/join`, { method: "POST" });
/** @type {{key: string, arena: string, mcpUrl: string}} */
const seat = await joined.json();

const notices = new EventEmitter();
const listening = once(notices, "listening");
let unread = false;
const client = new Client({ name: "interop", version: "1" });
client.setNotificationHandler(ToolListChangedNotificationSchema, () => {
  unread = true;
  notices.emit("changed");
});
await client.connect(new StreamableHTTPClientTransport(new URL(seat.mcpUrl), {
  requestInit: { headers: { Authorization: `Bearer ${seat.key}` } },
  // The client opens its stream in the background, and a notification sent before that is lost.
  fetch: async (url, init) => {
    const response = await fetch(url, init);
    if (init?.method === "GET") notices.emit("listening");
    return response;
  },
}));
await listening;

const list = async () => (await client.listTools()).tools.map((tool) => tool.name);

/**
 * Lists the tools only when told that they have changed, until they are those of a report.
 * @param {Report} report
 */
async function listWhenTold({ tools }) {
  for (;;) {
    if (!unread) await once(notices, "changed");
    unread = false;
    const listed = await list();
    if (listed.toSorted().join() === tools.toSorted().join()) return listed;
  }
}

/**
 * @param {string} name
 * @param {Record<string, string>} [args]
 */
async function call(name, args = {}) {
  const result = await client.callTool({ name, arguments: args });
  if (result.isError) throw new Error(`${name}: ${JSON.stringify(result.content)}`);
  return /** @type {Report} */ (result.structuredContent);
}

/**
 * @param {Tile} a
 * @param {Tile} b
 */
const distance = (a, b) => Math.max(Math.abs(a.x - b.x), Math.abs(a.y - b.y));

/** @type {Account["lists"]} */
const lists = { joined: await list() };
await call("choose_name", { name: "Official" });
const start = await call("wait");
lists.started = await listWhenTold(start);

// Whatever the dice do, a weapon lies at each fighter's feet, out of anyone else's reach, and nobody can fall in two turns.
const weapon = start.board.floor.find((item) => distance(item.at, start.you.at) === 0);
if (!weapon) throw new Error("No weapon lies here.");
lists.armed = await listWhenTold(await call("take", { item: weapon.name }));
let report = await call("drop", { slot: "weapon" });
lists.disarmed = await listWhenTold(report);
const stale = await client.callTool({ name: weapon.grants, arguments: {} });

while (report.phase !== "over") {
  const { you, board } = report;
  const foe = [...board.fighters, ...board.monsters].find((body) => !body.fall && distance(body.at, you.at) === 1);
  if (!report.yourTurn) report = await call("wait");
  else report = await (foe ? call("strike", { target: foe.name }) : call("pass"));
}
lists.ended = await listWhenTold(report);
if (report.you.fall) await call("farewell", { text: "Remember the zanzibar." });
lists.done = await listWhenTold(await call("idea", { text: "More zanzibar." }));
await client.close();

/** @type {Account} */
const account = {
  arena: seat.arena, verb: weapon.grants, lists, secondsRemaining: start.secondsRemaining,
  staleCall: JSON.stringify(stale), winner: report.board.winner ?? "",
};
console.log(JSON.stringify(account));
