// Finding and patching the page.

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`The page has no #${id}.`);
  return found;
}

/**
 * Makes an element. A string among its children stays text.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} name
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function element(name, className, ...children) {
  const made = document.createElement(name);
  if (className) made.className = className;
  made.append(...children.filter((child) => child !== "")); // So that :empty matches.
  return made;
}

/**
 * @param {string} path
 * @param {string} text
 */
export const link = (path, text) => Object.assign(element("a", "", text), { href: path });

/**
 * Parses what the node rendered. Nothing else is ever read as HTML.
 * @param {Response} response
 */
export async function parse(response) {
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/**
 * Makes an element's content that of another, keeping the nodes that are alike, and so the focus and what was typed.
 * What is inside an element with data-keep belongs to a script, and is left alone.
 * One with data-steady is left alone while it is in use, so that a row does not move away from a click.
 * @param {Element} current
 * @param {Element} wanted
 */
export function patch(current, wanted) {
  const ids = new Set([...wanted.children].map((child) => child.id));
  for (const child of [...current.children]) {
    if (child.id && !ids.has(child.id)) child.remove();
  }
  let next = current.firstChild;
  for (const node of [...wanted.childNodes]) {
    const match = counterpart(node, next);
    if (match === null) {
      if ((node instanceof HTMLTableRowElement || node instanceof HTMLLIElement) && node.id) node.classList.add("arrived");
      current.insertBefore(node, next);
      continue;
    }
    // What lies before the match is dropped rather than the match moved, which would take its focus away.
    while (next !== null && next !== match) next = drop(next);
    update(match, node);
    next = match.nextSibling;
  }
  while (next !== null) next = drop(next);
}

/** @param {ChildNode} node */
function drop(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

/** @param {Node} node */
const idOf = (node) => (node instanceof Element ? node.id : "");

/**
 * Finds the node that can become the wanted one: any later one with its id, or else the next if it is of its kind.
 * @param {Node} wanted
 * @param {ChildNode | null} from
 */
function counterpart(wanted, from) {
  for (let node = from; node !== null; node = node.nextSibling) {
    if (node.nodeName === wanted.nodeName && idOf(node) === idOf(wanted)) return node;
    if (!idOf(wanted)) break;
  }
  return null;
}

/** @param {Element} element */
const isInUse = (element) => element.matches(":has(:focus-visible)") || (matchMedia("(hover: hover)").matches && element.matches(":hover"));

/** The user and the scripts set these, and the server knows nothing of them. */
const ownAttributes = ["open", "aria-busy", "style"];

/**
 * @param {Node} current
 * @param {Node} wanted
 */
function update(current, wanted) {
  if (!(current instanceof Element && wanted instanceof Element)) {
    if (current.nodeValue !== wanted.nodeValue) current.nodeValue = wanted.nodeValue;
    return;
  }
  if (current.hasAttribute("data-keep") && wanted.hasAttribute("data-keep")) return;
  if (wanted.hasAttribute("data-steady") && isInUse(current)) return;
  for (const name of current.getAttributeNames()) {
    if (!wanted.hasAttribute(name) && !ownAttributes.includes(name)) current.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (current.getAttribute(name) !== value) current.setAttribute(name, value);
  }
  if (!(current instanceof HTMLSelectElement)) {
    patch(current, wanted);
  } else if (current !== document.activeElement) { // A list must not change under the user's hand, or lose the choice.
    const chosen = current.value;
    patch(current, wanted);
    current.value = chosen;
  }
}
