// Money in escrow: the buyer's review, and the end of a dispute.

import { post } from "./api.js";
import { byId } from "./dom.js";
import { refresh } from "./live.js";

/**
 * @param {string} verb
 * @param {HTMLElement} button
 */
async function review(verb, { dataset }) {
  await post(`/api/${verb}/${encodeURIComponent(dataset.session ?? "")}`, { step: dataset.step }).finally(() => void refresh());
}

/** @param {HTMLElement} button */
export async function acceptEscrow(button) {
  if (confirm(`Pay ${button.dataset.agent} now? The job can then no longer be refunded.`)) await review("accept", button);
}

/** @param {HTMLElement} button */
export async function acceptAllEscrows(button) {
  if (confirm("Pay for every delivered row that is not disputed, on all pages? They can then no longer be refunded.")) await review("accept", button);
}

/** @param {HTMLElement} button */
export async function disputeEscrow(button) {
  if (confirm("Dispute this job? That stops the money, and shows the job's input and output to the arbiter.")) await review("dispute", button);
}

/**
 * @param {string} verb
 * @param {HTMLElement} button
 * @param {object} body
 */
async function end(verb, button, body) {
  const response = await post(`/api/owner/disputes/${button.dataset.dispute}/${verb}`, body).finally(() => void refresh());
  /** @type {{refunded: string, amount: string}} */
  const { refunded, amount } = await response.json();
  return `The dispute has ended: ${refunded} of ${amount} USDC goes back to the buyer.`;
}

/** @param {HTMLElement} button */
export async function concede(button) {
  if (confirm("Give the buyer the whole price back? This cannot be undone.")) return end("refund", button, {});
}

/** @param {HTMLElement} button */
export async function decide(button) {
  const refund = byId(`refund-${button.dataset.dispute}`, HTMLInputElement).value.trim();
  if (!/^\d*\.?\d+$/.test(refund)) throw new Error("Type the refund as a plain decimal. With 0, the seller gets the whole price.");
  if (confirm(`Refund ${refund} USDC, and pay the seller the rest? This cannot be undone.`)) return end("decide", button, { refund });
}
