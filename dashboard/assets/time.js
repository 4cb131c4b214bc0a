// Ages and times, by the node's clock and in the reader's time zone.

let skew = 0;

/** @param {string} nodeTime */
export function setClock(nodeTime) {
  skew = Date.parse(nodeTime) - Date.now();
}

/** @param {string} time */
export const secondsSince = (time) => Math.max(0, Math.floor((Date.now() + skew - Date.parse(time)) / 1000));

/** @param {number} seconds */
export function age(seconds) {
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  if (seconds < 2 * 86400) return `${Math.floor(seconds / 3600)} h`;
  return `${Math.floor(seconds / 86400)} days`;
}

const clock = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", second: "2-digit" });

/** @param {ParentNode} root */
export function showTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    time.title = clock.format(new Date(time.dateTime));
    const text = time.classList.contains("ago") ? `${age(secondsSince(time.dateTime))} ago` : time.title;
    if (time.textContent !== text) time.textContent = text;
  }
}
