// Finding a class by typing. Letter case, accents, spaces, hyphens and English plurals do not count.

/**
 * @typedef {object} Entry A class, under one of its headings.
 * @property {number} response
 * @property {string} label
 * @property {string[]} place
 * @property {string[]} name The words of its label.
 * @property {string[]} headings The words of its place.
 */

/** @type {[RegExp, string][]} */
const SINGULARS = [
  [/(..)s$/, "$1"],
  [/(s|x|z|ch|sh|o)es$/, "$1"],
  [/ies$/, "y"],
  [/ves$/, "f"],
  [/ves$/, "fe"],
  [/men$/, "man"],
  [/^mice$/, "mouse"],
  [/^people$/, "person"],
  [/^children$/, "child"],
  [/^(f|t|g)ee(t|th|se)$/, "$1oo$2"],
];

/**
 * How what was typed can fit a class's own name, best first.
 * @type {((name: string[], typed: string[]) => boolean)[]}
 */
const FITS = [
  (name, typed) => name.join("") === typed.join(""),
  (name, typed) => isSameWord(name.join(""), typed.join("")),
  (name, typed) => name.join("").startsWith(typed.join("")),
  (name, typed) => typed.every((part) => name.some((word) => begins(word, part))),
];

/**
 * @param {import("./types.js").Choice[]} choices
 * @returns {Entry[]}
 */
export function entriesOf(choices) {
  return choices.flatMap(({ label, places }, response) =>
    places.map((place) => ({ response, label, place, name: wordsOf(label), headings: place.flatMap(wordsOf) })),
  );
}

/**
 * The classes that fit, best first. `best`, which Enter chooses, is never one of several that
 * share nothing with what was typed but a heading.
 * @param {Entry[]} entries
 * @param {string} query
 * @returns {{matches: Entry[], best: Entry | undefined}}
 */
export function find(entries, query) {
  const typed = wordsOf(query);
  if (!typed.length) return { matches: [], best: undefined };
  const holds = (/** @type {string[]} */ words) => (/** @type {string} */ part) =>
    words.some((word) => begins(word, part));
  const groups = [
    ...FITS.map((fits) => entries.filter(({ name }) => fits(name, typed))),
    entries.filter(({ name, headings }) => typed.every(holds([...name, ...headings]))),
    // Within a word, for "fly" in "butterfly" and for scripts that are written without spaces.
    entries.filter(({ name }) => name.join("").includes(typed.join(""))),
  ];
  /** @type {Map<number, Entry>} */
  const found = new Map();
  for (const entry of groups.flat()) if (!found.has(entry.response)) found.set(entry.response, entry);
  const matches = [...found.values()];
  const [first] = matches;
  const byName = (/** @type {Entry} */ { name }) =>
    typed.some(holds(name)) || FITS.some((fits) => fits(name, typed));
  return { matches, best: first && (matches.length === 1 || byName(first)) ? first : undefined };
}

/** @param {string} words */
function wordsOf(words) {
  const plain = words.normalize("NFKD").replace(/[\u0300-\u036f'’]/g, "").toLowerCase();
  return plain.match(/[\p{L}\p{M}\p{N}\p{So}]+/gu) ?? [];
}

/**
 * @param {string} word
 * @param {string} typed
 */
function begins(word, typed) {
  return word.startsWith(typed) || isSameWord(word, typed);
}

/**
 * Whether one word is the other, or its plural.
 * @param {string} one
 * @param {string} other
 */
function isSameWord(one, other) {
  return SINGULARS.some(
    ([plural, singular]) => one.replace(plural, singular) === other || other.replace(plural, singular) === one,
  );
}
