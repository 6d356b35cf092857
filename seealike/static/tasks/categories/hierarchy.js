// Answering among many classes, by going down through headings or by typing part of a name.

import { element } from "../../elements.js";
import { text } from "../../texts.js";
import { onChoice } from "./buttons.js";
import { entriesOf, find } from "./search.js";

/** @typedef {import("./types.js").Panel} Panel */

/** @implements {Panel} */
export class Hierarchy {
  /** @type {Panel["onpress"]} */
  onpress = () => {};
  /** @type {string[]} */
  #path = [];

  /** @param {import("./types.js").Choice[]} choices */
  constructor(choices) {
    this.entries = entriesOf(choices);
    const search = text("search");
    this.search = element("input", { type: "search", placeholder: search, "aria-label": search });
    Object.assign(this.search, { autocomplete: "off", spellcheck: false });
    this.search.addEventListener("input", () => this.#list());
    this.trail = element("nav");
    this.options = element("div", { class: "options" });
    this.element = element("div", { class: "hierarchy" }, this.search, this.trail, this.options);
  }

  reset() {
    this.#open([]);
  }

  /** @param {KeyboardEvent} event */
  keydown(event) {
    if (!(event.target instanceof Node && this.element.contains(event.target))) return;
    const stops = [this.search, ...this.options.querySelectorAll("button")];
    const at = stops.findIndex((stop) => stop === event.target);
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move) {
      event.preventDefault();
      stops[at + move]?.focus();
    } else if (event.key === "Enter" && at === 0 && !event.isComposing) {
      const { best } = find(this.entries, this.search.value);
      const press = { time: event.timeStamp, input: "key", trusted: event.isTrusted };
      if (best) this.onpress({ response: best.response, ...press });
    }
  }

  /** @param {string[]} path */
  #open(path) {
    this.#path = path;
    this.search.value = "";
    this.#list();
    // On a phone, the focus would raise a keyboard over the picture.
    if (matchMedia("(pointer: coarse)").matches) this.search.blur();
    else this.search.focus({ preventScroll: true });
  }

  #list() {
    const searching = this.search.value.trim() !== "";
    const path = searching ? [] : this.#path;
    const below = this.entries.filter(({ place }) => path.every((name, at) => place[at] === name));
    const headings = new Set(searching ? [] : below.flatMap(({ place }) => place[path.length] ?? []));
    const { matches, best } = find(this.entries, this.search.value);
    const classes = searching ? matches : below.filter(({ place }) => place.length === path.length);
    this.trail.hidden = !path.length;
    this.trail.replaceChildren(
      ...[text("all_classes"), ...path].map((name, depth) => this.#heading(name, path.slice(0, depth))),
    );
    this.options.classList.toggle("found", best !== undefined);
    this.options.replaceChildren(
      ...[...headings].map((name) => this.#heading(name, [...path, name])),
      ...classes.map(({ response, label, place }) => {
        const where = searching ? element("small", {}, place.join(" › ")) : "";
        const button = element("button", { type: "button" }, element("span", {}, label), where);
        onChoice(button, response, (press) => this.onpress(press));
        return button;
      }),
    );
    if (!this.options.childElementCount) this.options.append(element("p", {}, text("no_match")));
    this.options.scrollTop = 0;
  }

  /**
   * @param {string} name
   * @param {string[]} path
   */
  #heading(name, path) {
    const button = element("button", { type: "button", class: "heading" }, name);
    button.addEventListener("click", () => this.#open(path));
    return button;
  }
}
