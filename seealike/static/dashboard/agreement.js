// The agreement table. All of it is fetched once, so the slider needs no server.

import "./live.js";

/**
 * @typedef {{picture: string, stimulus: string, part: string, answer: string, share: number,
 *   q: number, eligible: boolean, cells: string[]}} Row
 */

const STEP = 50;
const controls = /** @type {HTMLFormElement} */ (byId("controls"));
const table = /** @type {HTMLTableElement} */ (byId("agreement"));
/** @type {Row[]} */
let rows = [];
let loaded = "";
let limit = STEP;

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {"part" | "answer"} name
 * @param {HTMLOptionElement[]} first
 */
function offer(name, ...first) {
  const select = /** @type {HTMLSelectElement} */ (controls[name]);
  const chosen = select.value;
  const values = [...new Set(rows.map((row) => row[name]))].filter(Boolean).sort();
  const options = values.map((value) => new Option(value, value, false, value === chosen));
  select.replaceChildren(...first, ...options);
}

/**
 * @param {"th" | "td"} tag
 * @param {(string | Node)[]} contents
 */
function line(tag, contents) {
  const row = document.createElement("tr");
  for (const content of contents) row.appendChild(document.createElement(tag)).append(content);
  return row;
}

function draw() {
  const { threshold, part, answer, tested } = controls;
  byId("percent").textContent = `${threshold.value}%`;
  const among = rows.filter((row) => row.part === part.value);
  const passing = among.filter(
    (row) =>
      row.eligible &&
      row.share >= threshold.value / 100 - 1e-9 &&
      (!tested.checked || row.q <= 0.05) &&
      (!answer.value || row.answer === answer.value),
  );
  byId("count").textContent = rows.length
    ? `${passing.length.toLocaleString()} of ${among.length.toLocaleString()} pass`
    : "No answers yet.";
  const lines = passing.slice(0, limit).map((row) => {
    const picture = Object.assign(new Image(), { alt: "", loading: "lazy" });
    picture.src = byId("source").dataset.pictures + row.picture;
    const q = row.q < 0.001 ? "< .001" : row.q.toFixed(3).replace(/^0/, "");
    const share = `${Math.round(row.share * 100)}%`;
    return line("td", [picture, row.stimulus, row.answer, share, q, ...row.cells]);
  });
  table.tBodies[0].replaceChildren(...lines);
  byId("more").hidden = passing.length <= limit;
}

async function load() {
  const address = byId("source").dataset.address;
  if (!address || address === loaded) return;
  /** @type {{headings: string[], rows: Row[]}} */
  const found = await (await fetch(address)).json();
  [rows, loaded] = [found.rows, address];
  const headings = ["", "Stimulus", "Commonest answer", "Agreement", "q", ...found.headings];
  table.tHead?.replaceChildren(line("th", headings));
  offer("part");
  offer("answer", new Option("Any", ""));
  draw();
}

controls.addEventListener("input", () => {
  limit = STEP;
  draw();
});
byId("more").addEventListener("click", () => {
  limit += 4 * STEP;
  draw();
});
addEventListener("refreshed", load);
load();
