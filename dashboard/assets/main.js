// Listens on the document, so that whatever a refresh adds to the page works too.

import { actions, useKey } from "./actions.js";
import { ask, dropQuote, quote, readRequest, requestQuote } from "./ask.js";
import { refresh, startLive } from "./live.js";

/**
 * Runs a control's work, one at a time, and shows how it ended in the element with the given id.
 * @param {Element} control
 * @param {string} outcomeId
 * @param {() => void | Promise<string | void>} work
 */
async function run(control, outcomeId, work) {
  if (control.ariaBusy === "true") return;
  /** @type {(kind: string, text: string) => void} */
  const show = (kind, text) => {
    const outcome = document.getElementById(outcomeId);
    if (outcome) [outcome.className, outcome.textContent] = [kind, text];
  };
  control.ariaBusy = "true";
  try {
    show("notice", (await work()) ?? "");
  } catch (error) {
    show("problem", error instanceof Error ? error.message : String(error));
  }
  control.ariaBusy = null;
}

/**
 * Applies a search or a what-if in place, under the address that sending its form would give.
 * @param {HTMLFormElement} form
 */
function applyInPlace(form) {
  const fields = [...new FormData(form)].map(([name, value]) => [name, String(value)]).filter(([, value]) => value !== "");
  const address = new URL(location.pathname, location.href);
  address.search = new URLSearchParams(fields).toString();
  history.replaceState(null, "", address);
  void refresh();
}

document.addEventListener("click", ({ target }) => {
  const button = target instanceof Element && target.closest("[data-action]");
  if (button instanceof HTMLElement) void run(button, button.dataset.outcome ?? "outcome", () => actions[button.dataset.action ?? ""](button));
});

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (!(form instanceof HTMLFormElement)) return;
  event.preventDefault();
  if (form.id === "key-form") {
    void run(submitter ?? form, "key-problem", useKey);
  } else if (form.id === "ask-form") {
    const send = submitter?.getAttribute("value") === "ask" ? ask : quote;
    void run(submitter ?? form, "ask-problem", () => send(readRequest(form)));
  } else if (!form.hasAttribute("data-scripted")) { // Such a form has a listener of its own.
    applyInPlace(form);
  }
});

document.addEventListener("input", ({ target }) => {
  const form = target instanceof Element ? target.closest("form") : null;
  if (form?.id === "ask-form") dropQuote();
  else if (form?.hasAttribute("data-instant") && form.checkValidity()) applyInPlace(form);
});

document.addEventListener("keydown", (event) => {
  const inQueryBox = event.target instanceof Element && event.target.id === "query";
  if (inQueryBox && event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    requestQuote();
  }
});

startLive();
