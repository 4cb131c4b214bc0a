// The files of the query box, chosen or dropped. They are kept in memory only, so a reload forgets them.

import { byId } from "./dom.js";

/** @typedef {{name: string, data: string, size: number, stamp: string}} Attached */

/** The API's limits. */
const [maxFiles, maxBytes] = [20, 10 << 20];

/** @type {Attached[]} */
let attached = [];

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
  show([...others(), ...read]);
}

/** @param {HTMLElement} button */
export const detach = (button) => show(attached.filter(({ name }) => name !== button.dataset.name));

export const detachAll = () => show([]);

/** @param {Attached[]} files */
function show(files) {
  attached = files;
  const list = byId("attached", HTMLElement);
  list.replaceChildren(...files.map(({ name }) => {
    const button = document.createElement("button");
    [button.type, button.textContent, button.ariaLabel] = ["button", `${name} ×`, `Remove ${name}`];
    Object.assign(button.dataset, { action: "detach", name, outcome: "ask-problem" });
    return button;
  }));
  list.dispatchEvent(new Event("input", { bubbles: true })); // The form has changed.
}
