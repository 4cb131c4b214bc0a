// The query box: a quote, and then the query itself.

import { post } from "./api.js";
import { byId, parse } from "./dom.js";
import { drawPlans } from "./plan.js";

/** A second try at the same request reuses its key, and so cannot pay twice if the first did arrive. */
let attempt = { request: "", key: "" };

/** @param {HTMLFormElement} form */
function readRequest(form) {
  const data = new FormData(form);
  const text = (/** @type {string} */ name) => String(data.get(name) ?? "").trim();
  const ids = (/** @type {string} */ name) => text(name).split(/[\s,]+/).filter(Boolean);
  return { query: text("query"), text: text("text"), budget: text("budget") || undefined, pin: ids("pin"), exclude: ids("exclude") };
}

/** @param {HTMLFormElement} form */
export async function quote(form) {
  const request = readRequest(form);
  const quoted = await parse(await post("/ask/quote", request));
  if (JSON.stringify(request) !== JSON.stringify(readRequest(form))) return;
  const place = byId("quote", HTMLElement);
  place.replaceChildren(...quoted.body.children);
  drawPlans();
  place.scrollIntoView({ block: "nearest" });
}

/** A quote holds only for what was quoted. */
export function dropQuote() {
  byId("quote", HTMLElement).replaceChildren();
}

/** @param {HTMLFormElement} form */
export async function ask(form) {
  const request = readRequest(form);
  if (attempt.request !== JSON.stringify(request)) {
    attempt = { request: JSON.stringify(request), key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  }
  /** @type {{sessionId: string}} */
  const { sessionId } = await (await post("/api/query", request, { "Idempotency-Key": attempt.key })).json();
  attempt.request = "";
  location.assign(`/query/${encodeURIComponent(sessionId)}`);
}

/** @param {HTMLElement} example */
export function fillIn(example) {
  byId("query", HTMLTextAreaElement).value = example.dataset.query ?? "";
  byId("text", HTMLTextAreaElement).value = example.dataset.text ?? "";
  if (example.dataset.text) byId("ask-options", HTMLDetailsElement).open = true;
  dropQuote();
  requestQuote();
}

/** Presses the quote's button, which a visitor without a key does not have. */
export function requestQuote() {
  const form = byId("ask-form", HTMLFormElement);
  const button = form.querySelector('button[value="quote"]');
  if (button instanceof HTMLButtonElement) form.requestSubmit(button);
}
