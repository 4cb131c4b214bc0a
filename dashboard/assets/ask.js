// The query box and the suggestions: a quote, and then the query itself.

import { newId, post } from "./api.js";
import { attachedFiles, attachedNames, checkAttached, detachAll, fingerprint, restoreNames } from "./attach.js";
import { byId, parse } from "./dom.js";
import { drawPlans } from "./plan.js";

/**
 * What the page keeps in its entry of the browser's history, which outlasts a reload and Back.
 * @typedef {object} Kept
 * @property {Record<string, string>} [fields] The form's, which are restored all together.
 * @property {string[]} [files] The names of its files.
 * @property {{request: string, key: string, sessionId?: string}} [sent] The last request, and its idempotency key.
 */

/** @returns {Kept} */
const kept = () => history.state ?? {};

/** @param {Kept} change */
const keep = (change) => history.replaceState({ ...kept(), ...change }, "");

/** @type {object | undefined} The request whose quote is shown, or awaited. */
let quoted;

/** @param {HTMLFormElement} form */
function readRequest(form) {
  const data = new FormData(form);
  const text = (/** @type {string} */ name) => String(data.get(name) ?? "").trim();
  const ids = (/** @type {string} */ name) => text(name).split(/[\s,]+/).filter(Boolean);
  return {
    query: text("query"), text: text("text"), after: text("after"), budget: text("budget") || undefined,
    pin: ids("pin"), exclude: ids("exclude"), share: data.has("share"), files: attachedFiles(),
  };
}

/**
 * @param {HTMLFormElement} form
 * @param {boolean} pay
 */
export function sendForm(form, pay) {
  saveForm();
  checkAttached();
  return (pay ? ask : quote)(readRequest(form));
}

/** @param {object} request */
async function quote(request) {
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

/**
 * Sends a request. From one page the same request always has the same key, so it is paid for once.
 * @param {object} request
 * @param {{most?: string, budget?: string}} [agreed] A quote's most, which bounds the query, and the budget that it was made for.
 */
async function ask(request, agreed = {}) {
  const earlier = kept().sent;
  const repeated = earlier?.request === fingerprint(request);
  const sent = repeated ? earlier : { request: fingerprint(request), key: newId() };
  keep({ sent });
  try {
    const body = agreed.most ? { ...request, budget: agreed.most } : request;
    sent.sessionId ??= String((await (await post("/api/query", body, { "Idempotency-Key": sent.key })).json()).sessionId);
    keep({ sent });
  } catch (error) {
    const status = error instanceof Error && typeof error.cause === "number" ? error.cause : 0;
    if (repeated && status === 409) throw new Error("This query has already arrived, with another limit. It is under Your queries.", { cause: error });
    if (!repeated && status >= 400 && status < 500) keep({ sent: earlier }); // It was refused, so nothing began.
    throw error;
  } finally {
    showSent();
  }
  location.assign(`/query/${encodeURIComponent(sent.sessionId)}${agreed.budget ? `?budget=${agreed.budget}` : ""}`);
}

/** @param {HTMLElement} button */
export const acceptQuote = (button) => quoted && ask(quoted, { most: button.dataset.most, budget: button.dataset.budget });

/** Says so while the form holds a request that has been sent. */
export function showSent() {
  const form = document.getElementById("ask-form");
  if (form instanceof HTMLFormElement) byId("sent", HTMLElement).hidden = kept().sent?.request !== fingerprint(readRequest(form));
}

export function forgetSent() {
  keep({ sent: undefined });
  showSent();
  byId("query", HTMLElement).focus();
}

export function saveForm() {
  const data = new FormData(byId("ask-form", HTMLFormElement));
  keep({ fields: Object.fromEntries([...data].map(([name, value]) => [name, String(value)])), files: attachedNames() });
}

/** Left to itself, a browser restores only some fields, and leaves them folded away. */
export function restoreForm() {
  const { fields, files = [] } = kept();
  if (fields === undefined) return;
  for (const field of document.querySelectorAll("#ask-form [name]")) {
    if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) continue;
    if (field instanceof HTMLInputElement && field.type === "checkbox") field.checked = field.name in fields;
    else field.value = fields[field.name] ?? "";
    if (fields[field.name]) field.closest("details")?.setAttribute("open", "");
  }
  restoreNames(files);
  showSent();
}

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
  detachAll();
  requestQuote();
}

/** Presses the quote's button. A visitor who has none is asked for a key. */
export function requestQuote() {
  const form = byId("ask-form", HTMLFormElement);
  const button = form.querySelector('button[value="quote"]');
  if (button instanceof HTMLButtonElement) form.requestSubmit(button);
  else byId("key-dialog", HTMLDialogElement).showModal();
}
