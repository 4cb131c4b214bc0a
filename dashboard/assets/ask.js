// The query box and the suggestions: a quote, and then the query itself.

import { post } from "./api.js";
import { byId, parse } from "./dom.js";
import { drawPlans } from "./plan.js";

/** Until the page is left, the same request keeps its key, so neither a second try nor a double click pays twice. */
let attempt = { request: "", key: "" };
addEventListener("pageshow", () => (attempt.request = ""));

/** @type {object | undefined} The request whose quote is shown, or awaited. */
let quoted;

/** @param {HTMLFormElement} form */
export function readRequest(form) {
  const data = new FormData(form);
  const text = (/** @type {string} */ name) => String(data.get(name) ?? "").trim();
  const ids = (/** @type {string} */ name) => text(name).split(/[\s,]+/).filter(Boolean);
  return {
    query: text("query"), text: text("text"), after: text("after"), budget: text("budget") || undefined,
    pin: ids("pin"), exclude: ids("exclude"), share: data.has("share"),
  };
}

/** @param {object} request */
export async function quote(request) {
  dropQuote();
  quoted = request;
  const page = await parse(await post("/ask/quote", request));
  if (quoted !== request) return;
  const place = byId("quote", HTMLElement);
  place.replaceChildren(...page.body.children);
  drawPlans();
  place.scrollIntoView({ block: "nearest" });
}

/** A quote holds only for what was quoted. */
export function dropQuote() {
  quoted = undefined;
  byId("quote", HTMLElement).replaceChildren();
}

/** @param {object} request */
export async function ask(request) {
  if (attempt.request !== JSON.stringify(request)) {
    attempt = { request: JSON.stringify(request), key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  }
  /** @type {{sessionId: string}} */
  const { sessionId } = await (await post("/api/query", request, { "Idempotency-Key": attempt.key })).json();
  location.assign(`/query/${encodeURIComponent(sessionId)}`);
}

export const acceptQuote = () => quoted && ask(quoted);

/**
 * A suggestion is asked if the query that it replaces was, and otherwise only quoted.
 * @param {HTMLElement} suggestion
 */
export function takeSuggestion(suggestion) {
  const send = suggestion.closest("#quote") ? quote : ask;
  return send(JSON.parse(suggestion.dataset.request ?? ""));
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
