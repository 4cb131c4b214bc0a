// The characters that this browser has played, each with its chat. Every change starts from what is stored now, so that
// tabs do not write over each other.

/** @import {Message} from "./plaza-stream.js" */
/** @typedef {{version: 1, id: string, name: string, secret: string, playedAt: number, messages: Message[]}} Character */

const prefix = "souk-plaza-character:";
const loginKey = "souk-plaza-login";

/** With maxStoredLength, this keeps all of them within a browser's 5 MB. */
export const maxCharacters = 20;
const maxStoredLength = 100_000;
const maxMessages = 200;

/**
 * @param {Storage} storage
 * @param {string} key
 */
function read(storage, key) {
  try {
    return JSON.parse(storage.getItem(key) ?? "null");
  } catch {
    return null;
  }
}

/** @returns {Character[]} The one last played comes first. */
export function characters() {
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(prefix))
    .map((key) => read(localStorage, key))
    .filter((character) => character?.version === 1 && Array.isArray(character.messages))
    .sort((a, b) => b.playedAt - a.playedAt);
}

/**
 * Stores a character, and drops its oldest messages if there are too many. The last exchange always stays.
 * @param {Character} character
 */
export function remember(character) {
  const { messages } = character;
  messages.splice(0, messages.length - maxMessages);
  while (messages.length > 2 && JSON.stringify(messages).length > maxStoredLength) messages.shift();
  character.playedAt = Date.now();
  try {
    localStorage.setItem(prefix + character.id, JSON.stringify(character));
  } catch {
    throw new Error("This browser has no room to remember the character and its chat.");
  }
}

/**
 * @param {Character} character
 * @returns {Character} It as it is stored, with what other tabs have added.
 */
export const latest = (character) => read(localStorage, prefix + character.id) ?? character;

/**
 * Puts a question and its reply into a character's chat: in place of their earlier forms, or else at the end.
 * @param {Character} character
 * @param {Message} question
 * @param {Message} reply
 */
export function keepExchange(character, question, reply) {
  const messages = (character.messages = latest(character).messages);
  const at = messages.findIndex(({ id }) => id === question.id);
  if (at < 0) messages.push(question, reply);
  else messages.splice(at + 1, messages[at + 1]?.role === "assistant" ? 1 : 0, reply);
  remember(character);
}

/** @param {Character} character */
export function forget(character) {
  localStorage.removeItem(prefix + character.id);
}

/** @typedef {{password: string, playing?: string}} Login */

/** @returns {Login} */
export const lastLogin = () => read(sessionStorage, loginKey) ?? { password: "" };

/** @param {Login} login */
export function keepLogin(login) {
  sessionStorage.setItem(loginKey, JSON.stringify(login));
}
