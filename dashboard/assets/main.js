// Listens on the document, so that whatever a refresh adds to the page works too.

import { actions, useKey } from "./actions.js";
import { dropQuote, requestQuote, restoreForm, saveForm, sendForm, showSent } from "./ask.js";
import { attach } from "./attach.js";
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
    if (outcome === null) return;
    [outcome.className, outcome.textContent] = [kind, text];
    if (kind === "problem") outcome.scrollIntoView({ block: "nearest" });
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

document.addEventListener("click", (event) => {
  const { target } = event;
  // The second click of a double click may land on another button, even on the next page.
  if (event.detail > 1 && target instanceof Element && target.closest("[data-pays], [data-action]")) return event.preventDefault();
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
    void run(submitter ?? form, "ask-problem", () => sendForm(form, submitter?.getAttribute("value") === "ask"));
  } else if (!form.hasAttribute("data-scripted")) { // Such a form has a listener of its own.
    applyInPlace(form);
  }
});

document.addEventListener("input", ({ target }) => {
  const form = target instanceof Element ? target.closest("form") : null;
  if (form?.id === "ask-form") {
    dropQuote();
    showSent();
  } else if (form?.hasAttribute("data-instant") && form.checkValidity()) {
    applyInPlace(form);
  }
});

document.addEventListener("change", ({ target }) => {
  if (target instanceof Element && target.closest("#ask-form")) saveForm();
  if (target instanceof HTMLInputElement && target.id === "files") {
    const files = [...(target.files ?? [])];
    target.value = ""; // So that the same file can be chosen again.
    void run(target, "ask-problem", () => attach(files));
  }
});

for (const type of ["dragover", "drop"]) {
  document.addEventListener(type, (event) => {
    const form = document.getElementById("ask-form");
    if (form === null || !(event instanceof DragEvent) || !event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault(); // The browser would leave the page to show the file.
    const files = [...event.dataTransfer.files];
    if (type === "drop") void run(form, "ask-problem", () => attach(files));
  });
}

document.addEventListener("keydown", (event) => {
  const inQueryBox = event.target instanceof Element && event.target.id === "query";
  if (inQueryBox && event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    requestQuote();
  }
});

restoreForm();
startLive();
/** @type {HTMLElement | null} */ (document.querySelector("[data-action=check]"))?.click();
