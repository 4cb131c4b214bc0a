// Keeps the picture of the map fresh. It is drawn on a canvas, so that the last one stays while the next is fetched.

import { byId } from "./dom.js";

/** The game makes a new picture about this often. */
const period = 1000;

const canvas = byId("map", HTMLCanvasElement);
const caption = byId("tick", HTMLElement);

async function draw() {
  const response = await fetch("/game/controls/screenshot", { signal: AbortSignal.timeout(20_000) });
  if (!response.ok) throw new Error(`The game answered ${response.status}.`);
  const picture = await createImageBitmap(await response.blob());
  [canvas.width, canvas.height] = [picture.width, picture.height];
  canvas.getContext("2d")?.drawImage(picture, 0, 0);
  picture.close();
  caption.textContent = `Tick ${response.headers.get("X-Game-Tick")}`;
}

export async function watchMap() {
  const began = performance.now();
  const paused = document.querySelector('[data-action="pause"][aria-pressed="true"]');
  if (!document.hidden && !paused) await draw().catch(() => (caption.textContent = "The game is not answering"));
  setTimeout(watchMap, Math.max(period - (performance.now() - began), period / 2));
}
