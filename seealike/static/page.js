// The page's furniture: texts, elements, screens and notices.

/**
 * @type {{study: string, task: string, wording: string, texts: Record<string, string>,
 *   sharedComputer: boolean, person: string}}
 */
export const config = JSON.parse(byId("config").textContent ?? "");

/** @typedef {Record<string, string | number>} Blanks */

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/**
 * One of the study's texts, formatted. What fills its blanks stays text.
 * @param {string} key
 * @param {Blanks} blanks
 */
export function prose(key, blanks = {}) {
  const block = element("div", { class: "prose" });
  block.innerHTML = config.texts[key]; // The server made this from Markdown, with HTML escaped.
  const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const words = /** @type {Text} */ (walker.currentNode);
    words.data = words.data.replace(/\{(\w+)\}/g, (blank, name) => String(blanks[name] ?? blank));
  }
  return block;
}

/**
 * One of the study's texts, plain.
 * @param {string} key
 * @param {Blanks} blanks
 */
export function text(key, blanks = {}) {
  return (prose(key, blanks).textContent ?? "").trim();
}

/**
 * @param {string} key
 * @param {() => void} action
 */
export function button(key, action, style = "primary") {
  const made = element("button", { type: "button", class: style }, text(key));
  made.addEventListener("click", () => action());
  return made;
}

const screen = byId("screen");

/** @param {Node[]} content */
export function show(...content) {
  screen.replaceChildren(...content);
  screen.focus({ preventScroll: true });
  scrollTo(0, 0);
}

/** Show a last screen, which a trial that is still under way cannot replace. @param {Node} content */
export function showLast(content) {
  screen.replaceWith(element("main", {}, content));
  byId("progress").hidden = byId("withdraw").hidden = true;
}

/** @param {(Node | string)[]} content */
export function sheet(...content) {
  return element("section", { class: "sheet" }, ...content);
}

/**
 * Show a page to read, and wait for one of its buttons.
 * @param {Node[]} content
 * @param {string[]} choices The keys of the buttons' texts. The first is the main one.
 * @returns {Promise<string>} The key chosen.
 */
export function ask(content, choices = ["continue"]) {
  return new Promise((resolve) => {
    const buttons = choices.map((key, i) => button(key, () => resolve(key), i ? "" : "primary"));
    show(sheet(...content, element("div", { class: "actions" }, ...buttons)));
  });
}

/**
 * Show or hide a standing message.
 * @param {string} key
 * @param {boolean} shown
 */
export function notice(key, shown = true) {
  const existing = document.getElementById(`notice-${key}`);
  if (!shown) existing?.remove();
  else if (!existing) byId("notices").append(element("p", { id: `notice-${key}` }, text(key)));
}

/**
 * @param {number} current
 * @param {number} total
 */
export function showProgress(current, total) {
  byId("progress").hidden = false;
  byId("count").textContent = text("progress", { done: Math.min(current, total), total });
  Object.assign(byId("progress").children[0], { max: total, value: current - 1 });
}
