// Draws messages. All text goes in as text.

import { element, link } from "./dom.js";

/** @import {Input, Message, Output, ToolPart} from "./plaza-stream.js" */

/** @type {Record<string, (input: Input) => string>} */
const titles = {
  move: ({ direction, steps }) => `Walk ${steps} ${direction}`,
  say: ({ phrase = "", word = "" }) => `Say “${phrase.replace("****", () => word)}”`,
  look: () => "Look where I am",
  vocabulary: () => "Read the vocabulary",
  ask_market: ({ query }) => `Ask the market “${query}”`,
  hire: ({ agent, price, hirer }) => `${hirer ? `${hirer} hires` : "Hire"} ${agent} for ${price} USDC`,
};

/** @type {Record<string, string | undefined>} The styles of tags, for the statuses that have none of their own. */
const tagStyles = { applied: "done", rejected: "failed", checking: "pending" };

/** @type {Record<string, string | undefined>} */
const stops = { obstacle: "stopped by an obstacle", out_of_bounds: "stopped at the edge" };

/**
 * @param {Output} output
 * @returns {(string | Node)[]}
 */
function details(output) {
  if (output.tx) return [link(`/tx/${encodeURIComponent(output.tx)}`, "See the transaction")];
  if (output.sessionId) return [`Spent ${output.spent} USDC · `, link(`/query/${encodeURIComponent(output.sessionId)}`, "See the query")];
  const { x, y, xp, checkpoint, error } = output.result ?? output;
  const facts = [
    x !== undefined && `At (${x}, ${y})`,
    xp && `${xp} XP`,
    checkpoint && `found ${checkpoint}`,
    error && (stops[error] ?? error),
  ];
  return [facts.filter(Boolean).join(" · ")];
}

/**
 * @param {ToolPart} part
 * @param {string} unfinished The status of a part that has no outcome.
 */
function drawTool({ toolName, input, output, errorText, state }, unfinished) {
  const status = { "input-available": unfinished, "output-error": "failed", "output-available": output?.status ?? "done" }[state];
  const detail = element("small", "", errorText ?? "", ...(output ? details(output) : []));
  const title = element("strong", "", titles[toolName]?.(input) ?? toolName);
  return element("div", toolName === "hire" ? "tool hire" : "tool", title, element("span", `tag ${tagStyles[status] ?? status}`, status), detail);
}

/**
 * @param {Message} message
 * @param {string} name The character's.
 * @param {boolean} [working]
 */
export function drawMessage({ role, parts, note, unsettled }, name, working = false) {
  const drawn = element("div", `message ${role}${working || (unsettled && !parts.length) ? " working" : ""}`);
  drawn.append(
    element("span", "unseen", role === "user" ? "You: " : `${name}: `),
    ...parts.map((part) => (part.type === "text" ? element("p", "", part.text) : drawTool(part, working ? "running" : unsettled ? "checking" : "interrupted"))),
  );
  if (note) drawn.append(element("small", "", note));
  return drawn;
}
