// The conversation with one character.

import { sentence } from "./api.js";
import { byId, patch } from "./dom.js";
import { remember } from "./plaza-store.js";
import { streamTurn } from "./plaza-stream.js";
import { drawMessage } from "./plaza-view.js";

/** @import {Character} from "./plaza-store.js" */
/** @import {Message} from "./plaza-stream.js" */

/** The node reads no further back. */
const messagesSent = 13;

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

/** randomUUID is missing on a page that came over plain HTTP. */
const newId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** @param {Character} character */
function showAll({ messages, name }) {
  log.replaceChildren(...messages.map((message) => drawMessage(message, name)));
  log.scrollTop = log.scrollHeight;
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
  showAll(character);
  showControls();
  field.focus({ preventScroll: true });
}

export function closeChat() {
  running?.abort();
  playing = undefined;
}

/** @param {Character} character */
function save(character) {
  try {
    remember(character);
  } catch (error) {
    problem.textContent = sentence(error);
  }
}

/**
 * Shows a reply as it grows, and follows it unless the user has scrolled away.
 * @param {Element} drawn
 * @param {Element} wanted
 */
function redraw(drawn, wanted) {
  const following = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
  drawn.className = wanted.className;
  patch(drawn, wanted);
  if (following) log.scrollTop = log.scrollHeight;
}

/**
 * Answers the last message, which is the user's.
 * @param {{character: Character, password: string}} player
 * @param {"submit-message" | "regenerate-message"} trigger
 */
async function answer({ character, password }, trigger) {
  const { id, name, secret, messages } = character;
  /** @type {Message} */
  const reply = { id: newId(), role: "assistant", parts: [] };
  const { signal } = (running = new AbortController());
  [problem.textContent, spoken.textContent] = ["", "Working."];
  save(character); // So that after a reload the message can be regenerated, and need not be sent anew.
  showAll(character);
  const drawn = log.appendChild(drawMessage(reply, name, true));
  showControls();
  log.scrollTop = log.scrollHeight;
  try {
    const changed = () => redraw(drawn, drawMessage(reply, name, true));
    await streamTurn({ password, secret, id }, { id, trigger, messages: messages.slice(-messagesSent) }, { reply, changed, signal });
  } catch (error) {
    reply.note = signal.aborted ? "Stopped. A payment that was already sent still ends." : "This answer was not finished.";
    if (!signal.aborted) problem.textContent = sentence(error);
  }
  running = undefined;
  messages.push(reply);
  save(character);
  redraw(drawn, drawMessage(reply, name));
  spoken.textContent = reply.note ?? reply.parts.map((part) => (part.type === "text" ? part.text : "")).join(" ");
  showControls();
}

/** @param {string} text */
function say(text) {
  if (!playing || running || !text) return;
  playing.character.messages.push({ id: newId(), role: "user", parts: [{ type: "text", text }] });
  field.value = "";
  void answer(playing, "submit-message");
}

form.addEventListener("submit", () => say(field.value.trim()));

field.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
});

form.addEventListener("keydown", ({ key }) => key === "Escape" && running?.abort());
stop.addEventListener("click", () => running?.abort());

regenerate.addEventListener("click", () => {
  if (!playing || running) return;
  const { messages } = playing.character;
  if (messages.at(-1)?.role === "assistant") messages.pop();
  void answer(playing, "regenerate-message");
});

byId("suggestions", HTMLElement).addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLButtonElement)) return;
  field.focus();
  say(target.textContent ?? "");
});
