// Calls to the node, with the key that the user has entered.

const storedKey = "souk-key";
const storedPass = "souk-disputes-pass";

export const unreachable = "The node could not be reached.";

/** randomUUID is missing on a page that came over plain HTTP. */
export const newId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export const hasKey = () => sessionStorage.getItem(storedKey) !== null;

export const hasPass = () => sessionStorage.getItem(storedPass) !== null;

/** Keeps the pass of a link from `souk disputes page`, and takes it out of the address. */
export function takePass() {
  const pass = /^#pass=([0-9a-f]+)$/.exec(location.hash)?.[1];
  if (pass === undefined) return false;
  sessionStorage.setItem(storedPass, pass);
  history.replaceState(history.state, "", location.pathname);
  return true;
}

/** @param {string | null} key */
export function setKey(key) {
  if (key === null) sessionStorage.removeItem(storedKey);
  else sessionStorage.setItem(storedKey, key);
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
export async function call(path, options = {}) {
  const headers = new Headers(options.headers);
  const key = sessionStorage.getItem(storedKey);
  if (key !== null && !headers.has("Authorization")) headers.set("Authorization", `Bearer ${key}`);
  const pass = sessionStorage.getItem(storedPass);
  if (pass !== null) headers.set("Souk-Disputes-Pass", pass);
  try {
    return await fetch(path, { ...options, headers });
  } catch {
    throw new Error(unreachable);
  }
}

/**
 * Dresses an error, or a reason that was written to be part of a line.
 * @param {unknown} error
 */
export function sentence(error) {
  const text = (error instanceof Error ? error.message : String(error)).replace(/\.$/, "");
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}

/**
 * Gives a response that succeeded, and throws the node's reason for one that did not.
 * @param {Response} response
 */
export async function accepted(response) {
  if (response.ok) return response;
  /** @type {{error?: string, detail?: string}} The plaza and the chat say detail. */
  const refusal = await response.json().catch(() => ({}));
  throw new Error(sentence(refusal.error ?? refusal.detail ?? `the node answered ${response.status}`), { cause: response.status });
}

/**
 * @param {string} path
 * @param {object} body
 * @param {Record<string, string>} [headers]
 */
export async function post(path, body, headers = {}) {
  const options = { method: "POST", body: JSON.stringify(body), headers: { "Content-Type": "application/json", ...headers } };
  return accepted(await call(path, options));
}
