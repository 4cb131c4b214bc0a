// The buttons of the competition's pages, an agent's page and the demo.

import { post, sentence } from "./api.js";
import { byId, element, link } from "./dom.js";
import { refresh } from "./live.js";

/** @typedef {{agent: string, verdict: string, reason?: string, payment?: string}} Trial */
/** @typedef {{trials: Trial[] | null, spent: string, notes?: string[]}} Round */
/** @typedef {{name: string, state: string, detail: string, fix?: string}} Check */

/** @param {Trial} trial */
function trialLine({ agent, verdict, reason, payment }) {
  const line = element("li", "", link(`/agent/${agent}`, agent), " ", element("span", `tag ${verdict}`, verdict), " ", reason ? `${sentence(reason)} ` : "");
  if (payment) line.append(link(`/payment/${payment}`, "See the trial"));
  return line;
}

/**
 * Runs a round one bucket at a time, so that the results appear as they come.
 * @param {HTMLElement} button
 */
export async function runTrials(button) {
  const buckets = (button.dataset.capabilities ?? "").split(" ");
  const [outcome, results] = [byId("outcome", HTMLElement), byId("round", HTMLElement)];
  results.replaceChildren();
  let [passed, taken, stroops] = [0, 0, 0];
  for (const [at, capability] of buckets.entries()) {
    outcome.className = "notice";
    outcome.textContent = `Running the trials of ${capability}${buckets.length > 1 ? `, bucket ${at + 1} of ${buckets.length}` : ""}…`;
    /** @type {Round} */
    const round = await (await post("/api/trials", { capability })).json();
    const trials = round.trials ?? [];
    results.append(...trials.map(trialLine), ...(round.notes ?? []).map((note) => element("li", "muted", note)));
    passed += trials.filter((trial) => trial.verdict === "passed").length;
    taken += trials.length;
    stroops += Math.round(Number(round.spent) * 1e7);
    void refresh();
  }
  return `${passed} of ${taken} trials passed, for ${(stroops / 1e7).toLocaleString("en", { maximumFractionDigits: 7 })} USDC.`;
}

/** @param {HTMLElement} button */
export async function checkAgent(button) {
  const list = byId("checks", HTMLElement);
  list.replaceChildren(element("li", "muted", "Checking…"));
  try {
    /** @type {{ok: boolean, checks: Check[]}} */
    const { ok, checks } = await (await post("/api/registry/check", { agent: button.dataset.agent })).json();
    list.replaceChildren(...checks.map(({ name, state, detail, fix }) =>
      element("li", "", element("span", `tag ${state}`, state), " ", element("strong", "", name), ` ${detail}`, fix ? element("small", "", `To fix it, ${fix}`) : "")));
    return ok ? "No fault was found." : "Buyers cannot hire it until its faults are fixed.";
  } catch (error) {
    list.replaceChildren();
    throw error;
  }
}

/**
 * Asks the demo for a change, with the agent and the price that the button names, if any.
 * @param {string} what
 * @returns {(button: HTMLElement) => Promise<string>}
 */
export const changeDemo = (what) => async (button) => {
  const { agent, price } = button.dataset;
  /** @type {{text: string}} */
  const change = await (await post(`/api/demo/${what}`, { agent, price })).json();
  void refresh();
  return change.text;
};
