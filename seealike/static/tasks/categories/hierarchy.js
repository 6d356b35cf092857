// Answering among many classes, by going down through headings or by typing part of a name.

import { element, text } from "../../page.js";
import { onChoice } from "./buttons.js";

/** @typedef {import("./types.js").Panel} Panel */
/** @typedef {{response: number, label: string, place: string[], name: string, words: string}} Entry */

/** Letter case and accents do not count in a search. @param {string} words */
const plain = (words) => words.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** @implements {Panel} */
export class Hierarchy {
  /** @type {Panel["onpress"]} */
  onpress = () => {};
  /** @type {string[]} */
  #path = [];

  /** @param {import("./types.js").Choice[]} choices */
  constructor(choices) {
    /** @type {Entry[]} */
    this.entries = choices.flatMap(({ label, places }, response) =>
      places.map((place) => {
        return { response, label, place, name: plain(label), words: plain([label, ...place].join(" ")) };
      }),
    );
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
    } else if (event.key === "Enter" && event.repeat) {
      event.preventDefault();
    } else if (event.key === "Enter" && at === 0 && !event.isComposing) {
      const [best] = this.#matches();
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
    if (matchMedia("(pointer: fine)").matches) this.search.focus({ preventScroll: true });
  }

  /** The classes that hold every word typed, those whose own name fits best first. */
  #matches() {
    const typed = plain(this.search.value).trim();
    if (!typed) return [];
    const words = typed.split(/\s+/);
    const fit = (/** @type {Entry} */ { name }) =>
      [name === typed, name.startsWith(typed), name.includes(typed), true].indexOf(true);
    return this.entries
      .filter((entry) => words.every((word) => entry.words.includes(word)))
      .sort((a, b) => fit(a) - fit(b))
      .filter((entry, at, all) => all.findIndex((other) => other.response === entry.response) === at);
  }

  #list() {
    const searching = this.search.value.trim() !== "";
    const path = searching ? [] : this.#path;
    const below = this.entries.filter(({ place }) => path.every((name, at) => place[at] === name));
    const headings = new Set(searching ? [] : below.flatMap(({ place }) => place[path.length] ?? []));
    const classes = searching ? this.#matches() : below.filter(({ place }) => place.length === path.length);
    this.trail.hidden = !path.length;
    this.trail.replaceChildren(
      ...[text("all_classes"), ...path].map((name, depth) => this.#heading(name, path.slice(0, depth))),
    );
    this.options.classList.toggle("found", searching);
    this.options.replaceChildren(
      ...[...headings].map((name) => this.#heading(name, [...path, name])),
      ...classes.map(({ response, label, place }) => {
        const where = searching ? element("small", {}, place.join(" › ")) : "";
        const button = element("button", { type: "button" }, element("span", {}, label), where);
        onChoice(button, response, (press) => this.onpress(press));
        // The second click of a double click on a heading lands here, and is no choice.
        button.addEventListener("click", (event) => event.detail > 1 && event.stopImmediatePropagation(), true);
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
