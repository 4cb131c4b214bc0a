// The plaza's page: logging in, and choosing a character.

import { sentence } from "./api.js";
import { byId, element } from "./dom.js";
import { closeChat, openChat } from "./plaza-chat.js";
import { watchMap } from "./plaza-map.js";
import { characters, forget, keepLogin, lastLogin, latest, maxCharacters, remember } from "./plaza-store.js";
import { connect } from "./plaza-stream.js";

/** @import {Character} from "./plaza-store.js" */

const login = byId("login", HTMLElement);
const chat = byId("chat", HTMLElement);
const form = byId("login-form", HTMLFormElement);
const password = byId("password", HTMLInputElement);
const name = byId("name", HTMLInputElement);
const problem = byId("login-problem", HTMLElement);

/**
 * @param {string} text
 * @param {Character} character
 * @param {(character: Character) => void} act
 */
function buttonFor(text, character, act) {
  const button = element("button", "", text);
  [button.type, button.ariaLabel] = ["button", `${text} ${character.name}`];
  button.addEventListener("click", () => act(character));
  return button;
}

/** @param {Character} character */
function drawCharacter(character) {
  const played = new Date(character.playedAt).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
  const about = element("div", "", element("strong", "", character.name), element("small", "", `Last played ${played}`));
  const drop = buttonFor("Forget", character, confirmForgetting);
  drop.className = "link";
  return element("li", "", about, drop, buttonFor("Play", character, enter));
}

function listCharacters() {
  const known = characters();
  byId("known", HTMLElement).hidden = known.length === 0;
  byId("characters", HTMLElement).replaceChildren(...known.map(drawCharacter));
}

/** @param {Character} character */
function confirmForgetting(character) {
  if (!confirm(`Forget ${character.name}? Only this browser has its secret, so it can never be played again.`)) return;
  forget(character);
  listCharacters();
  name.focus();
}

/** @returns {Promise<Character>} */
async function create() {
  if (characters().length >= maxCharacters) throw new Error(`this browser keeps ${maxCharacters} characters; forget one first`);
  const made = await connect({ password: password.value, name: name.value });
  return { version: 1, id: made.player_id, name: made.name, secret: made.secret, playedAt: 0, messages: [] };
}

/**
 * @param {Character} listed
 * @returns {Promise<Character>}
 */
async function claim(listed) {
  await connect({ password: password.value, secret: listed.secret, id: listed.id });
  return latest(listed);
}

/** @param {Character} [known] */
async function enter(known) {
  if (form.ariaBusy === "true" || !password.reportValidity()) return;
  [form.ariaBusy, problem.textContent] = ["true", ""];
  try {
    const character = await (known ? claim(known) : create());
    remember(character);
    keepLogin({ password: password.value, playing: character.id });
    [login.hidden, chat.hidden, name.value] = [true, false, ""];
    openChat(character, password.value);
  } catch (error) {
    problem.textContent = sentence(error);
  }
  form.ariaBusy = null;
}

async function showModel() {
  /** @type {{model?: string}} */
  const { model } = await (await fetch("/api/agent")).json();
  if (model) byId("model", HTMLElement).textContent = model === "rules" ? "Played by rules, with no model" : `Played by ${model}`;
}

form.addEventListener("submit", () => enter());

byId("leave", HTMLElement).addEventListener("click", () => {
  closeChat();
  keepLogin({ password: password.value });
  [login.hidden, chat.hidden] = [false, true];
  listCharacters();
  name.focus();
});

const last = lastLogin();
const resumed = characters().find(({ id }) => id === last.playing);
password.value = last.password;
listCharacters();
if (resumed) void enter(resumed);
showModel().catch(() => {}); // The chat works without the caption.
void watchMap();
