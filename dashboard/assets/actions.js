// What the buttons do, by their data-action. A text that one gives is shown to the user.

import { accepted, call, post, setKey } from "./api.js";
import { acceptQuote, fillIn, forgetSent, takeSuggestion } from "./ask.js";
import { detach } from "./attach.js";
import { byId } from "./dom.js";
import { acceptAllEscrows, acceptEscrow, concede, decide, disputeEscrow } from "./escrow.js";
import { refresh, togglePause } from "./live.js";
import { changeDemo, checkAgent, runTrials } from "./market.js";

const dialog = byId("key-dialog", HTMLDialogElement);

/** @param {HTMLElement} button */
const sessionOf = (button) => encodeURIComponent(button.dataset.session ?? "");

/**
 * Saves what the node gives for the user's key. A blob's URL has this page's origin, so it gets a type that is never shown.
 * @param {string} path
 * @param {string} name
 */
async function download(path, name, prefix = "") {
  const response = await accepted(await call(path));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([prefix, await response.blob()], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** @type {Record<string, (button: HTMLElement) => void | Promise<string | void>>} */
export const actions = {
  example: fillIn,
  attach: () => byId("files", HTMLInputElement).click(),
  detach,
  "accept-quote": acceptQuote,
  "forget-sent": forgetSent,
  suggestion: takeSuggestion,
  accept: acceptEscrow,
  "accept-all": acceptAllEscrows,
  "dispute-escrow": disputeEscrow,
  concede,
  decide,
  pause: togglePause,
  trials: runTrials,
  check: checkAgent,
  "demo-price": changeDemo("price"),
  "demo-outage": changeDemo("outage"),
  "demo-liar": changeDemo("liar"),
  key: () => dialog.showModal(),
  "close-dialog": () => dialog.close(),

  "forget-key"() {
    setKey(null);
    location.reload();
  },

  theme() {
    const root = document.documentElement;
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = dark ? "light" : "dark";
    // The server reads it, so that the next page is never drawn in the wrong theme first.
    document.cookie = `souk-theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
  },

  async cancel(button) {
    await post(`/api/cancel/${sessionOf(button)}`, {});
    void refresh();
  },

  async dispute(button) {
    const { agent, step } = button.dataset;
    if (!confirm(`Mark this answer as wrong? The market checks it where it can, and ${agent} may lose reputation for good. The payment stands.`)) return;
    /** @type {{verdict: string, reason: string}} */
    const dispute = await (await post(`/api/dispute/${sessionOf(button)}`, { step })).json();
    void refresh();
    return `The dispute is ${dispute.verdict}: ${dispute.reason}.`;
  },

  async receipt(button) {
    await download(`/api/receipt/${sessionOf(button)}`, `souk-receipt-${sessionOf(button)}.json`);
  },

  async table(button) {
    // Excel reads a file as UTF-8 only after a byte order mark.
    await download(`/api/table/${sessionOf(button)}/csv`, `souk-${sessionOf(button)}.csv`, "\ufeff");
  },

  async file(button) {
    await download(`/api/sessions/${sessionOf(button)}/files/${button.dataset.hash}`, button.dataset.name ?? "file");
  },

  async "delete-session"(button) {
    if (!confirm("Delete this query with its documents and results, for good? Its payments and its receipt stay.")) return;
    await accepted(await call(`/api/sessions/${sessionOf(button)}`, { method: "DELETE" }));
    location.reload();
  },
};

/** Keeps the key that was typed, if the node knows it. */
export async function useKey() {
  const input = byId("key", HTMLInputElement);
  const key = input.value.trim();
  if (!/^[!-~]+$/.test(key)) throw new Error("A key has only ASCII letters, digits and signs.");
  await accepted(await call("/api/network", { headers: { Authorization: `Bearer ${key}` } }));
  setKey(key);
  input.value = "";
  dialog.close();
  void refresh();
}
