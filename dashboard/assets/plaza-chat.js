// The conversation with one character.

import { newId, sentence } from "./api.js";
import { byId, patch } from "./dom.js";
import { keepExchange, latest } from "./plaza-store.js";
import { streamTurn } from "./plaza-stream.js";
import { drawMessage } from "./plaza-view.js";

/** @import {Character} from "./plaza-store.js" */
/** @import {Message} from "./plaza-stream.js" */

/** The node reads no further back. */
const messagesSent = 13;

/** The pause before each look at an unsettled reply. Another tab may only just have sent its message. */
const reviewPause = 2000;
const interrupted = "This answer was interrupted. Regenerate finishes anything that is left.";

const log = byId("messages", HTMLElement);
const form = byId("chat-form", HTMLFormElement);
const field = byId("message", HTMLTextAreaElement);
const problem = byId("chat-problem", HTMLElement);
const spoken = byId("spoken", HTMLElement);
const [send, stop, regenerate] = ["send", "stop", "regenerate"].map((id) => byId(id, HTMLButtonElement));

/** @type {{character: Character, password: string} | undefined} */
let playing;
/** @type {AbortController | undefined} */
let running;
/** @type {Message | undefined} The reply that this tab is reading. */
let growing;
let reviewing = false;

/** Shows the chat, and follows its end unless the user has scrolled away. */
function showAll() {
  if (!playing) return;
  const { messages, name } = playing.character;
  const following = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
  const wanted = document.createElement("div");
  wanted.append(...messages.map((message) => (message.id === growing?.id ? drawMessage(growing, name, true) : drawMessage(message, name))));
  patch(log, wanted);
  if (following) log.scrollTop = log.scrollHeight;
}

function showControls() {
  const focused = document.activeElement;
  stop.hidden = !running;
  send.hidden = !stop.hidden;
  regenerate.hidden = !stop.hidden || !playing?.character.messages.length;
  if (focused instanceof HTMLElement && form.contains(focused) && !focused.checkVisibility()) field.focus();
}

/**
 * @param {Character} character
 * @param {string} password
 */
export function openChat(character, password) {
  playing = { character, password };
  byId("character", HTMLElement).textContent = character.name;
  problem.textContent = "";
  log.replaceChildren();
  showAll();
  showControls();
  field.focus({ preventScroll: true });
  void reviewUnsettled();
}

export function closeChat() {
  running?.abort();
  playing = undefined;
}

/**
 * @param {Character} character
 * @param {Message} question
 * @param {Message} reply
 */
function save(character, question, reply) {
  try {
    keepExchange(character, question, reply);
  } catch (error) {
    problem.textContent = sentence(error);
  }
  showAll();
}

/**
 * Sends a question with what came before it, and fills in the reply.
 * @param {{character: Character, password: string}} player
 * @param {"submit-message" | "regenerate-message" | "review-message"} trigger
 * @param {Message} question
 * @param {Parameters<typeof streamTurn>[2]} reading
 */
async function exchange({ character: { id, secret, messages }, password }, trigger, question, reading) {
  const before = messages.slice(0, Math.max(messages.findIndex((message) => message.id === question.id), 0));
  await streamTurn({ password, secret, id }, { id, trigger, messages: [...before, question].slice(-messagesSent) }, reading);
  reading.reply.unsettled = reading.reply.parts.some((part) => part.type === "dynamic-tool" && part.toolName === "hire" && part.output?.status === "pending");
}

/**
 * @param {{character: Character, password: string}} player
 * @param {"submit-message" | "regenerate-message"} trigger
 * @param {Message} question
 */
async function answer(player, trigger, question) {
  /** @type {Message} */
  const reply = (growing = { id: newId(), role: "assistant", parts: [], unsettled: true });
  const { signal } = (running = new AbortController());
  [problem.textContent, spoken.textContent] = ["", "Working."];
  save(player.character, question, reply); // So that after a reload its outcome is looked up.
  showControls();
  log.scrollTop = log.scrollHeight;
  try {
    await exchange(player, trigger, question, { reply, changed: showAll, signal });
  } catch (error) {
    reply.note = signal.aborted ? "Stopped. A payment that was already sent still ends." : interrupted;
    if (!signal.aborted) problem.textContent = sentence(error);
  }
  running = growing = undefined;
  save(player.character, question, reply);
  spoken.textContent = reply.note ?? reply.parts.map((part) => (part.type === "text" ? part.text : "")).join(" ");
  showControls();
  void reviewUnsettled();
}

/** Asks the node what came of the replies that were cut short, until none is left. That does and pays for nothing. */
async function reviewUnsettled() {
  if (reviewing) return;
  reviewing = true;
  const isDue = (/** @type {Message} */ message) => message.unsettled && message.id !== growing?.id;
  for (let pause = reviewPause; playing?.character.messages.some(isDue); pause = Math.min(2 * pause, 30 * reviewPause)) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    for (const reply of playing?.character.messages.filter(isDue) ?? []) {
      if (playing) await review(playing, reply).catch(() => {}); // It stays unsettled.
    }
  }
  reviewing = false;
}

/**
 * @param {{character: Character, password: string}} player
 * @param {Message} cut
 */
async function review(player, cut) {
  const { character } = player;
  const question = character.messages[character.messages.findIndex(({ id }) => id === cut.id) - 1];
  if (!question) return;
  /** @type {Message} */
  const reply = { id: cut.id, role: "assistant", parts: [], note: cut.note ?? interrupted };
  await exchange(player, "review-message", question, { reply, changed: () => {}, signal: AbortSignal.timeout(60_000) });
  if (reply.parts.length === 0) reply.parts = cut.parts;
  if (cut.parts.at(-1)?.type === "text") reply.note = cut.note; // It was whole, but for a payment.
  // The tab that was reading it may have finished it meanwhile, or it may have been regenerated.
  if (latest(character).messages.some(({ id, unsettled }) => id === cut.id && unsettled)) save(character, question, reply);
}

/** @param {string} text */
function say(text) {
  if (!playing || running || !text) return;
  field.value = "";
  void answer(playing, "submit-message", { id: newId(), role: "user", parts: [{ type: "text", text }] });
}

addEventListener("storage", () => {
  if (!playing) return;
  playing.character.messages = latest(playing.character).messages;
  showAll();
  showControls();
  void reviewUnsettled();
});

form.addEventListener("submit", () => say(field.value.trim()));

field.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
});

form.addEventListener("keydown", ({ key }) => key === "Escape" && running?.abort());
stop.addEventListener("click", () => running?.abort());

regenerate.addEventListener("click", () => {
  const question = playing?.character.messages.findLast(({ role }) => role === "user");
  if (playing && question && !running) void answer(playing, "regenerate-message", question);
});

byId("suggestions", HTMLElement).addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLButtonElement)) return;
  field.focus();
  say(target.textContent ?? "");
});
