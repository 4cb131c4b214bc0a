// Calls to the node, with the key that the user has entered.

const storedKey = "souk-key";

export const hasKey = () => sessionStorage.getItem(storedKey) !== null;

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
  try {
    return await fetch(path, { ...options, headers });
  } catch {
    throw new Error("The node could not be reached.");
  }
}

/**
 * Gives a response that succeeded, and throws the node's reason for one that did not.
 * @param {Response} response
 */
export async function accepted(response) {
  if (response.ok) return response;
  /** @type {{error?: string}} */
  const refusal = await response.json().catch(() => ({}));
  const reason = refusal.error ?? `the node answered ${response.status}`;
  throw new Error(`${reason.charAt(0).toUpperCase()}${reason.slice(1)}.`);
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
