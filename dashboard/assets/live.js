// Keeps the page up to date: the node says when the market has changed, and the page fetches itself again.

import { call, hasKey, hasPass, setKey, takePass, unreachable } from "./api.js";
import { byId, element, parse, patch } from "./dom.js";
import { drawPlans } from "./plan.js";
import { age, secondsSince, setClock, showTimes } from "./time.js";

/** @typedef {{version: number, ledger: number, syncedAt: string, now: string}} Heartbeat */

const marketPause = 1000;
const queryPause = 150;
const retryPause = 3000;
/** Two ledgers' time. The node syncs every second. */
const staleSeconds = 10;

let version = document.body.dataset.version;
let syncedAt = byId("age", HTMLElement).dataset.synced ?? "";
/** @type {"connecting" | "live" | "lost" | "paused"} */
let state = "connecting";
/** @type {EventSource | undefined} */
let stream;
let fetching = false;
let wanted = false;
let following = false;
/** The parameters that the page answers. A form changes those of the address. */
let answered = location.search;

/** @param {number} milliseconds */
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Brings the page up to date. Calls that pile up are merged. */
export async function refresh() {
  wanted = true;
  if (fetching) return;
  fetching = true;
  while (wanted) {
    wanted = false;
    const began = performance.now();
    const asked = location.search;
    await fetchPage().catch(() => {}); // The version stays behind, so the next heartbeat tries again.
    if (answered !== asked && asked === location.search) showUnanswered();
    document.body.classList.add("key-tried");
    const urgent = following || document.activeElement?.closest("[data-instant]");
    await sleep(urgent ? queryPause : Math.max(marketPause, 2 * (performance.now() - began))); // A slow node is asked less often.
  }
  fetching = false;
}

/** An earlier answer must not pass for that of what has been typed since. */
function showUnanswered() {
  for (const answer of document.querySelectorAll("[data-answer]")) answer.replaceChildren(element("p", "problem", unreachable));
  version = undefined;
}

async function fetchPage() {
  const asked = location.search;
  const response = await call(location.href, { signal: AbortSignal.timeout(20_000) });
  if (!response.headers.get("Content-Type")?.startsWith("text/html")) {
    if (response.status === 401 && hasKey()) { // It has been revoked.
      setKey(null);
      wanted = true;
    }
    return;
  }
  if (response.status >= 500) return; // What is on the page is worth more than a passing error.
  const page = await parse(response);
  const main = page.querySelector("main");
  if (main === null) return;
  showTimes(main);
  patch(byId("main", HTMLElement), main);
  [version, answered] = [page.body.dataset.version, asked];
  document.title = page.title;
  afterChange();
}

function afterChange() {
  document.body.classList.toggle("has-key", hasKey());
  drawPlans();
  void followQuery();
}

/** A running query has a stream of its own. EventSource cannot send a key, so it is read with fetch. */
async function followQuery() {
  const id = document.querySelector("[data-follow]")?.getAttribute("data-follow");
  if (!id || following) return;
  following = true;
  try {
    const reader = (await call(`/api/events/${encodeURIComponent(id)}`)).body?.getReader();
    while (reader && !(await reader.read()).done) void refresh();
  } catch {
    // The page's next version says whether there is still a query to follow.
  }
  await sleep(marketPause);
  following = false;
  void refresh();
}

function connect() {
  stream?.close();
  // A browser has few connections for one site, so a tab that is out of sight gives its own up.
  if (document.hidden || state === "paused") return;
  stream = new EventSource("/live");
  stream.onmessage = (message) => {
    /** @type {Heartbeat} */
    const heartbeat = JSON.parse(message.data);
    if (state === "lost") clearUnreachable();
    [state, syncedAt] = ["live", heartbeat.syncedAt];
    setClock(heartbeat.now);
    byId("ledger", HTMLElement).textContent = heartbeat.ledger.toLocaleString("en");
    showAge();
    if (String(heartbeat.version) !== version) void refresh();
  };
  stream.onerror = () => {
    stream?.close();
    state = "lost";
    showAge();
    setTimeout(connect, retryPause);
  };
}

function clearUnreachable() {
  for (const problem of document.querySelectorAll(".problem")) {
    if (problem.textContent === unreachable) problem.textContent = "";
  }
}

function showAge() {
  const seconds = secondsSince(syncedAt);
  const note = { connecting: "", live: "", lost: "not live, ", paused: "paused, " }[state];
  byId("age", HTMLElement).textContent = `${note}snapshot ${age(seconds)} old`;
  const behind = state === "lost" || seconds > staleSeconds;
  byId("pulse", HTMLElement).className = `pulse ${behind ? "behind" : state}`;
}

/** @param {HTMLElement} button */
export function togglePause(button) {
  state = state === "paused" ? "connecting" : "paused";
  button.setAttribute("aria-pressed", String(state === "paused"));
  showAge();
  connect();
}

/**
 * A list that was held steady has missed the changes since.
 * @param {Event} event
 */
function catchUp({ type, target }) {
  if (!(target instanceof Element) || state !== "live") return;
  if (type === "focusout" ? target.closest("[data-steady]") : target.matches("[data-steady]")) void refresh();
}

export function startLive() {
  const tick = () => {
    showAge();
    showTimes(document);
    // A game moves on by itself, with no change to the market.
    if (state === "live" && !document.hidden && document.querySelector("[data-moving]")) void refresh();
  };
  setClock(document.body.dataset.now ?? "");
  tick();
  setInterval(tick, 1000);
  afterChange();
  connect();
  document.addEventListener("visibilitychange", connect);
  addEventListener("resize", drawPlans);
  document.addEventListener("pointerleave", catchUp, { capture: true });
  document.addEventListener("focusout", catchUp);
  addEventListener("hashchange", () => takePass() && void refresh());
  takePass();
  if (hasKey() || hasPass()) void refresh(); // The browser asked for this page without them.
  else document.body.classList.add("key-tried");
}
