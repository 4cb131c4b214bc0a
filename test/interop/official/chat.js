// Holds a conversation with souk's chat as useChat would, in one version of the ai package, and prints what it read.
// Its one argument is its settings, as JSON.

/**
 * @typedef {object} Settings
 * @property {string} version The package: ai5, ai or ai7.
 * @property {string} url
 * @property {Record<string, string>} headers
 * @property {Turn[]} turns
 */

/**
 * @typedef {object} Turn
 * @property {string} [text] With none, the last answer is regenerated.
 * @property {boolean} [continues] Sends the conversation as it is, which continues the last answer.
 * @property {Record<string, string>} [headers]
 */

/** @type {Settings} */
const settings = JSON.parse(process.argv[2]);
/** @type {typeof import("ai")} The three versions are alike in all that is used here. */
const ai = await import(settings.version);

/** @typedef {import("ai").UIMessage} Message */

/** @type {import("ai").ChatState<Message>} */
const state = {
  status: "ready",
  error: undefined,
  messages: [],
  pushMessage(message) {
    this.replaceMessage(this.messages.length, message);
  },
  popMessage() {
    this.messages = this.messages.slice(0, -1);
  },
  replaceMessage(index, message) {
    this.messages = this.messages.toSpliced(index, 1, structuredClone(message));
  },
  snapshot: (thing) => structuredClone(thing),
};

/**
 * The client lets wrong headers pass, so they are checked here.
 * @param {string | URL | Request} address
 * @param {RequestInit} [options]
 */
async function strictFetch(address, options) {
  const response = await fetch(address, options);
  for (const [name, value] of Object.entries(response.ok ? ai.UI_MESSAGE_STREAM_HEADERS : {})) {
    if (response.headers.get(name) !== value) throw new Error(`The header ${name} is ${response.headers.get(name)}, not ${value}.`);
  }
  return response;
}

/** @extends {ai.AbstractChat<Message>} */
class Chat extends ai.AbstractChat {}

const chat = new Chat({ state, transport: new ai.DefaultChatTransport({ api: `${settings.url}/api/agent/chat`, fetch: strictFetch }) });

const answers = [];
for (const { text, continues, headers } of settings.turns) {
  const options = { headers: { ...settings.headers, ...headers } };
  if (continues) await chat.sendMessage(undefined, options);
  else await (text ? chat.sendMessage({ text }, options) : chat.regenerate(options));
  const parts = chat.lastMessage?.role === "assistant" ? chat.lastMessage.parts : [];
  answers.push({
    status: chat.status,
    error: chat.error?.message,
    tools: parts.flatMap((part) => (part.type === "dynamic-tool" ? [part.toolName + (part.state === "output-available" ? "" : "!")] : [])).join(" "),
    text: parts.map((part) => (part.type === "text" ? part.text : "")).join(""),
  });
}
await ai.validateUIMessages({ messages: chat.messages });
console.log(JSON.stringify(answers));
