// Dragging a picture into a slot, without taking scrolling away from a finger.

import { element } from "../../elements.js";

const DRAG_PX = 8;
const SHAKY_TAP_PX = 20;
const HOLD_MS = 350;

export class Dragging {
  /** Whether the latest press has moved, so that the click which may follow it is no choice. */
  moved = false;
  #carrying = false;

  /**
   * @param {HTMLElement} board
   * @param {HTMLElement[]} slots
   */
  constructor(board, slots) {
    this.board = board;
    this.slots = slots;
    const keepStill = (/** @type {TouchEvent} */ event) => {
      if (this.#carrying && event.cancelable) event.preventDefault();
    };
    board.addEventListener("touchmove", keepStill, { passive: false });
  }

  /**
   * Follow a press to its end.
   * @param {PointerEvent} start
   * @param {HTMLImageElement | undefined} picture
   * @returns {Promise<number | "tap" | "away" | null>} The slot that it was dropped in; "tap" for
   *   a shaky click; "away" if a mouse dropped it anywhere else; null if nothing is to be done.
   */
  async follow(start, picture) {
    this.moved = false;
    if (!picture || start.button || !start.isPrimary) return null;
    const source = /** @type {HTMLElement} */ (start.currentTarget);
    const byMouse = start.pointerType === "mouse";
    const ghost = element("div", { class: "ghost" }, picture.cloneNode());
    const distance = (/** @type {PointerEvent} */ { x, y }) => Math.hypot(x - start.x, y - start.y);
    const listening = new AbortController();
    let farthest = 0;

    /** @param {PointerEvent} event */
    const move = (event) => {
      if (event.pointerId !== start.pointerId) return;
      farthest = Math.max(farthest, distance(event));
      if (!this.moved && farthest > DRAG_PX) {
        this.moved = true;
        this.#carrying = byMouse || !isSwipe(start, event);
      }
      if (!this.#carrying) return;
      this.board.append(ghost);
      ghost.style.translate = `${event.x}px ${event.y}px`;
      this.#highlight(this.#slotUnder(event));
    };
    addEventListener("pointermove", move, listening);
    /** @type {PointerEvent} */
    const end = await new Promise((resolve) => {
      const finish = (/** @type {PointerEvent} */ event) => event.pointerId === start.pointerId && resolve(event);
      addEventListener("pointerup", finish, listening);
      addEventListener("pointercancel", finish, listening);
    });

    const carried = this.#carrying;
    this.#carrying = false;
    listening.abort();
    ghost.remove();
    this.#highlight(-1);
    if (!this.moved || end.type === "pointercancel") return null;
    const stayed = document.elementsFromPoint(end.x, end.y).includes(source);
    if (stayed) return farthest < SHAKY_TAP_PX || (byMouse && !this.slots.includes(source)) ? "tap" : null;
    const slot = carried ? this.#slotUnder(end) : -1;
    if (slot >= 0) return slot;
    return byMouse ? "away" : null;
  }

  /** @param {PointerEvent} event */
  #slotUnder({ x, y }) {
    const under = document.elementsFromPoint(x, y);
    return this.slots.findIndex((slot) => under.includes(slot));
  }

  /** @param {number} over */
  #highlight(over) {
    this.slots.forEach((slot, index) => slot.classList.toggle("over", index === over));
  }
}

/**
 * Whether a finger set off at once in a direction in which the page can scroll.
 * @param {PointerEvent} start
 * @param {PointerEvent} now
 */
function isSwipe(start, now) {
  const down = now.y - start.y;
  if (now.timeStamp - start.timeStamp > HOLD_MS || Math.abs(now.x - start.x) > Math.abs(down)) return false;
  const room = down > 0 ? scrollY : document.documentElement.scrollHeight - innerHeight - scrollY;
  return room >= 1;
}
