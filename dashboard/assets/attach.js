// The files of the query box, chosen or dropped. They are kept in memory only, so after a reload or Back only their
// names are left, and nothing is sent until each is attached again or removed.

import { byId, element } from "./dom.js";

/** @typedef {{name: string, data: string, size: number, stamp: string}} Attached */

/** The API's limits. */
const [maxFiles, maxBytes] = [20, 10 << 20];

/** @type {Attached[]} */
let attached = [];

/** @type {string[]} The names of the files that were lost. */
let missing = [];

export const attachedNames = () => [...attached.map(({ name }) => name), ...missing];

/** @param {string[]} names */
export function restoreNames(names) {
  missing = names;
  if (names.length > 0) show([]);
}

export function checkAttached() {
  if (missing.length > 0) throw new Error(`The browser has not kept ${missing.join(", ")}. Attach it again, or remove it.`);
}

/** Gives the request's files, or nothing. */
export const attachedFiles = () => (attached.length > 0 ? attached.map(({ name, data }) => ({ name, data })) : undefined);

/**
 * Names a request in little room: a browser's history would not take the files themselves.
 * @param {object} request
 */
export const fingerprint = (request) =>
  JSON.stringify(request, (key, value) => (key === "data" ? (attached.find((file) => file.data === value)?.stamp ?? value) : value));

/**
 * @param {File} file
 * @returns {Promise<string>}
 */
const base64 = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).replace(/^.*,/, ""));
    reader.onerror = () => reject(new Error(`${file.name} could not be read.`));
    reader.readAsDataURL(file);
  });

/**
 * Adds all the files or none. One with the name of an earlier one takes its place.
 * @param {File[]} files
 */
export async function attach(files) {
  if (document.getElementById("attached") === null) throw new Error("A follow-up takes no file. Attach it to a new query, under Ask.");
  const others = () => attached.filter(({ name }) => !files.some((file) => file.name === name));
  const all = [...others(), ...files];
  const empty = files.find((file) => file.size === 0);
  if (empty) throw new Error(`${empty.name} is empty.`);
  if (all.length > maxFiles || all.reduce((sum, file) => sum + file.size, 0) > maxBytes) {
    throw new Error(`A query takes at most ${maxFiles} files, of ${maxBytes >> 20} MiB in all.`);
  }
  const read = await Promise.all(files.map(async (file) => ({
    name: file.name, size: file.size, stamp: `${file.size}/${file.lastModified}`, data: await base64(file),
  })));
  missing = missing.filter((name) => !read.some((file) => file.name === name));
  show([...others(), ...read]);
}

/** @param {HTMLElement} button */
export function detach(button) {
  missing = missing.filter((name) => name !== button.dataset.name);
  show(attached.filter(({ name }) => name !== button.dataset.name));
}

export function detachAll() {
  missing = [];
  show([]);
}

/** @param {Attached[]} files */
function show(files) {
  attached = files;
  const list = byId("attached", HTMLElement);
  list.replaceChildren(...attachedNames().map((name) => {
    const lost = missing.includes(name);
    const button = element("button", lost ? "missing" : "", `${name}${lost ? " (attach it again)" : ""} ×`);
    [button.type, button.ariaLabel] = ["button", `Remove ${name}`];
    Object.assign(button.dataset, { action: "detach", name, outcome: "ask-problem" });
    return button;
  }));
  for (const type of ["input", "change"]) list.dispatchEvent(new Event(type, { bubbles: true })); // The form has changed.
}
