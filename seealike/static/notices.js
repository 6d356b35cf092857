// Standing messages, such as that the server cannot be reached.

import { byId, element } from "./elements.js";
import { text } from "./texts.js";

/** @type {Set<string>} */
const standing = new Set();
let held = false;

/**
 * Show or hide a message.
 * @param {string} key
 * @param {boolean} shown
 */
export function notice(key, shown = true) {
  if (standing.has(key) === shown) return;
  if (shown) standing.add(key);
  else standing.delete(key);
  if (!held) draw();
}

/**
 * Let no message come or go, and so draw the eye, until something is over.
 * @template T
 * @param {Promise<T>} showing
 */
export async function holdNoticesDuring(showing) {
  held = true;
  try {
    return await showing;
  } finally {
    held = false;
    draw();
  }
}

function draw() {
  const list = byId("notices");
  for (const old of [...list.children]) if (!standing.has(old.id.slice("notice-".length))) old.remove();
  for (const key of standing) {
    if (!byId(`notice-${key}`)) list.append(element("p", { id: `notice-${key}` }, text(key)));
  }
}
