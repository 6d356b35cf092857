// Answering with a button for each class, or with its key.

import { element } from "../../elements.js";
import { namesOf } from "../../keys.js";

/** @typedef {import("./types.js").Panel} Panel */

/** @type {Record<string, string>} */
const ARROWS = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓" };

/** @implements {Panel} */
export class Buttons {
  /** @type {Panel["onpress"]} */
  onpress = () => {};

  /** @param {import("./types.js").Design} design */
  constructor({ choices, order, keys }) {
    // The keys lie from left to right on the keyboard, whichever way the language runs.
    this.element = element("div", { class: "choices", ...(keys.length ? { dir: "ltr" } : {}) });
    this.element.style.setProperty("--count", String(order.length));
    this.keys = keys.map((key) => key.toLowerCase());
    this.order = order;
    order.forEach((response, place) => {
      const key = keys[place] ? element("kbd", {}, ARROWS[keys[place]] ?? keys[place].toUpperCase()) : "";
      const button = element("button", { type: "button" }, element("bdi", {}, choices[response].label), key);
      onChoice(button, response, (press) => this.onpress(press));
      this.element.append(button);
    });
  }

  /** @param {KeyboardEvent} event */
  keydown(event) {
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const key = namesOf(event).find((name) => this.keys.includes(name));
    if (key === undefined) return;
    event.preventDefault();
    const response = this.order[this.keys.indexOf(key)];
    this.onpress({ response, time: event.timeStamp, input: "key", trusted: event.isTrusted });
  }

  reset() {
    // A focus ring on the last answer would draw the eye to it.
    this.element.querySelector("button:focus")?.closest("main")?.focus({ preventScroll: true });
  }
}

/**
 * Report a click, timed like a key from when it went down.
 * @param {HTMLElement} button
 * @param {number} response
 * @param {Panel["onpress"]} report
 */
export function onChoice(button, response, report) {
  /** @type {PointerEvent | undefined} */
  let down;
  button.addEventListener("pointerdown", (event) => (down = event));
  button.addEventListener("click", (event) => {
    const pointer = event.detail ? down : undefined;
    const input = pointer ? (pointer.pointerType.match(/^(touch|pen)$/)?.[0] ?? "mouse") : "key";
    report({ response, time: (pointer ?? event).timeStamp, input, trusted: event.isTrusted });
  });
}
