// One ranking trial, by clicking, tapping, dragging or keys.

import { button, element, prose, show, text } from "../page.js";

const DRAG_PIXELS = 8;

/**
 * Show the pictures and wait for a complete ranking. The highest rank is most like the target.
 * @param {HTMLImageElement[]} pictures In screen order.
 * @param {import("../page.js").Blanks} blanks
 * @param {string} label
 * @returns {Promise<{ranks: number[], rt_ms: number, unfocused: boolean, untrusted: boolean}>}
 */
export function rank(pictures, blanks, label) {
  return new Promise((resolve) => {
    const count = pictures.length;
    const highestFirst = pictures.map((_, index) => count - index);
    /** Each picture's rank, or 0. */
    let ranks = pictures.map(() => 0);
    /** @type {number[][]} */
    const history = [];
    let unfocused = document.hidden;
    let untrusted = false;

    const cards = pictures.map((image) =>
      element("button", { type: "button", class: "card" }, image, element("b")),
    );
    const slots = highestFirst.map(() => element("div", { class: "slot", "aria-hidden": "true" }));
    const undo = button("undo", takeBack, "undo");
    const next = button("next", finish);
    const board = element(
      "section",
      { class: `board of-${count}` },
      element("h1", {}, label && element("mark", {}, label), text("question", blanks)),
      element("div", { class: "cards" }, ...cards),
      element("div", { class: "slots" }, ...slots),
      element(
        "div",
        { class: "ends" },
        ...["most", "least"].map((end) => element("span", {}, text(end, blanks))),
      ),
      element("div", { class: "actions" }, undo, next),
      element("div", { class: "help" }, prose("pointer_help", blanks), prose("key_help", blanks)),
    );

    function draw() {
      cards.forEach((card, index) => {
        const given = ranks[index];
        const name = text(given ? "picture_ranked" : "picture", { number: index + 1, rank: given });
        card.setAttribute("aria-label", name);
        card.setAttribute("aria-pressed", String(given > 0));
        card.children[1].textContent = given ? String(given) : "";
      });
      slots.forEach((slot, index) => {
        const given = highestFirst[index];
        const thumbnail = pictures[ranks.indexOf(given)]?.cloneNode() ?? "";
        slot.replaceChildren(thumbnail, element("b", {}, String(given)));
        slot.classList.toggle("filled", ranks.includes(given));
        slot.classList.toggle("awaited", given === highestFree());
      });
      undo.disabled = !history.length;
      next.disabled = ranks.includes(0);
    }

    function highestFree() {
      return highestFirst.find((given) => !ranks.includes(given)) ?? 0;
    }

    /**
     * Give a picture a rank, or none. A picture that had that rank swaps with it.
     * @param {number} picture
     * @param {number} given
     */
    function place(picture, given) {
      if (picture < 0 || ranks[picture] === given) return;
      history.push(ranks);
      const former = ranks[picture];
      ranks = ranks.map((old, i) => (i === picture ? given : given && old === given ? former : old));
      draw();
    }

    function takeBack() {
      ranks = history.pop() ?? ranks;
      draw();
      if (!history.length) cards[0].focus({ preventScroll: true });
    }

    function finish() {
      if (ranks.includes(0)) return;
      listening.abort();
      board.inert = true;
      resolve({ ranks, rt_ms: Math.round(performance.now() - onset), unfocused, untrusted });
    }

    /** @param {KeyboardEvent} event */
    function onKey(event) {
      untrusted ||= !event.isTrusted;
      const at = cards.findIndex((card) => card === document.activeElement);
      const forwards = document.dir === "rtl" ? "ArrowLeft" : "ArrowRight";
      const control = event.ctrlKey || event.metaKey;
      if (event.key === "Backspace" || (control && event.key === "z")) {
        takeBack();
        if (!board.querySelector(":focus:enabled")) cards[Math.max(0, ranks.indexOf(0))].focus();
      } else if (control || event.altKey) {
        return;
      } else if (event.key.startsWith("Arrow")) {
        const step = [forwards, "ArrowDown"].includes(event.key) ? 1 : -1;
        cards[at < 0 ? 0 : (at + step + count) % count].focus();
      } else if (at >= 0 && highestFirst.includes(Number(event.key))) {
        place(at, Number(event.key));
        moveOn(at);
      } else if (!event.repeat || !["Enter", " "].includes(event.key)) {
        return; // A held key must not race through the trials.
      }
      event.preventDefault();
    }

    /** @param {number} from */
    function moveOn(from) {
      (cards[ranks.indexOf(0, from)] ?? cards[ranks.indexOf(0)] ?? next).focus();
    }

    let dragged = false;

    /**
     * @param {PointerEvent} start
     * @param {number} picture
     */
    function drag(start, picture) {
      dragged = false;
      if (picture < 0 || start.button || !start.isPrimary) return;
      const dragging = new AbortController();
      const ghost = element("div", { class: "ghost" }, pictures[picture].cloneNode());
      const under = (/** @type {PointerEvent} */ { x, y }) =>
        slots.findIndex((slot) => document.elementsFromPoint(x, y).includes(slot));
      /** @param {PointerEvent} event */
      const move = (event) => {
        dragged ||= Math.hypot(event.x - start.x, event.y - start.y) > DRAG_PIXELS;
        if (!dragged) return;
        board.append(ghost);
        ghost.style.translate = `${event.x}px ${event.y}px`;
        const over = under(event);
        slots.forEach((slot, index) => slot.classList.toggle("over", index === over));
      };
      /** @param {PointerEvent} event */
      const drop = (event) => {
        dragging.abort();
        ghost.remove();
        for (const slot of slots) slot.classList.remove("over");
        if (!dragged || event.type === "pointercancel") return;
        const given = highestFirst[under(event)];
        const card = cards[picture];
        // A shaky click or tap, which never left its card, is still a click.
        const stayed = [start, event].every(({ x, y }) => document.elementsFromPoint(x, y).includes(card));
        if (given) place(picture, given);
        else place(picture, stayed && !ranks[picture] ? highestFree() : 0);
      };
      addEventListener("pointermove", move, dragging);
      addEventListener("pointerup", drop, dragging);
      addEventListener("pointercancel", drop, dragging);
    }

    cards.forEach((card, index) => {
      card.addEventListener("pointerdown", (event) => drag(event, index));
      card.addEventListener("click", (event) => {
        const byKey = event.detail === 0;
        if (dragged && !byKey) return;
        place(index, ranks[index] ? 0 : highestFree());
        if (byKey && ranks[index]) moveOn(index);
      });
    });
    slots.forEach((slot, index) => {
      const held = () => ranks.indexOf(highestFirst[index]);
      slot.addEventListener("pointerdown", (event) => drag(event, held()));
      slot.addEventListener("click", () => dragged || place(held(), 0));
    });
    board.addEventListener("click", (event) => (untrusted ||= !event.isTrusted), true);
    const listening = new AbortController();
    addEventListener("keydown", onKey, listening);
    addEventListener("blur", () => (unfocused = true), listening);

    draw();
    show(board);
    if (keysInUse) cards[0].focus({ preventScroll: true });
    const onset = performance.now();
  });
}

let keysInUse = false;
addEventListener("keydown", () => (keysInUse = true), true);
addEventListener("pointerdown", () => (keysInUse = false), true);
