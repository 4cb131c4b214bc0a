// Calls to the chat's routes, and the reading of its AI SDK UI message stream.

import { accepted, call } from "./api.js";

/**
 * @typedef {{direction?: string, steps?: number, phrase?: string, word?: string, query?: string, agent?: string,
 *   price?: string, hirer?: string}} Input
 * @typedef {{x?: number, y?: number, xp?: number, moved?: number, checkpoint?: string, error?: string}} Result
 * @typedef {Result & {status?: string, result?: Result, tx?: string, sessionId?: string, spent?: string}} Output
 * @typedef {{type: "dynamic-tool", toolCallId: string, toolName: string, input: Input, output?: Output, errorText?: string,
 *   state: "input-available" | "output-available" | "output-error"}} ToolPart
 * @typedef {{type: "text", text: string}} TextPart
 * @typedef {{id: string, role: "user" | "assistant", parts: (TextPart | ToolPart)[], note?: string,
 *   unsettled?: boolean}} Message A reply is unsettled until the outcome of all that it began is known.
 * @typedef {{type: string, delta: string, toolCallId: string, toolName: string, input: Input, output?: Output,
 *   errorText?: string}} Chunk
 * @typedef {{password: string, secret?: string, id?: string, name?: string}} Credentials
 */

/**
 * @param {string} path
 * @param {Credentials} credentials
 * @param {object} body
 * @param {AbortSignal} [signal]
 */
async function post(path, { password, secret, id, name }, body, signal) {
  // A header is bytes, and a password may be any text.
  const bytes = String.fromCharCode(...new TextEncoder().encode(password));
  const headers = new Headers({ "Content-Type": "application/json", "X-Game-URL": location.origin, "X-Game-Password": bytes });
  if (secret) headers.set("X-Player-Secret", secret);
  if (id) headers.set("X-Player-Id", id);
  if (name) headers.set("X-Player-Name", name);
  return accepted(await call(path, { method: "POST", headers, body: JSON.stringify(body), signal }));
}

/**
 * @param {Credentials} credentials
 * @returns {Promise<{player_id: string, name: string, secret: string}>}
 */
export async function connect(credentials) {
  return (await post("/api/agent/connect", credentials, {})).json();
}

/**
 * Runs a turn, and fills in the reply as it arrives.
 * @param {Credentials} credentials
 * @param {{id: string, trigger: string, messages: Message[]}} request
 * @param {{reply: Message, changed: () => void, signal: AbortSignal}} reading
 */
export async function streamTurn(credentials, request, { reply, changed, signal }) {
  const response = await post("/api/agent/chat", credentials, request, signal);
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let unread = ""; reader; ) {
    const { value } = await reader.read().catch(() => ({ value: undefined }));
    if (value === undefined) break;
    const events = (unread + value).split("\n\n");
    unread = events.pop() ?? "";
    for (const event of events) {
      if (event === "data: [DONE]") return;
      if (event.startsWith("data: ")) apply(reply, JSON.parse(event.slice("data: ".length)));
      changed();
    }
  }
  throw new Error("the connection was lost; regenerating is safe, and does nothing twice");
}

/**
 * @param {Message} message
 * @param {Chunk} chunk
 */
function apply({ parts }, { type, delta, toolCallId, toolName, input, output, errorText }) {
  const last = parts.at(-1);
  const tool = parts.find((part) => part.type === "dynamic-tool" && part.toolCallId === toolCallId);
  if (type === "text-start") parts.push({ type: "text", text: "" });
  else if (type === "text-delta" && last?.type === "text") last.text += delta;
  else if (type === "tool-input-available") parts.push({ type: "dynamic-tool", toolCallId, toolName, input, state: "input-available" });
  else if (type === "tool-output-available" && tool) Object.assign(tool, { state: "output-available", output });
  else if (type === "tool-output-error" && tool) Object.assign(tool, { state: "output-error", errorText });
  else if (type === "error") throw new Error(errorText);
}
