// What the server wrote into the page.

/**
 * @typedef {object} Config
 * @property {string} study Tells this study's keys in the browser's storage from another's.
 * @property {string} person The same, for people who follow their own links in one browser.
 * @property {string} task
 * @property {Record<string, string>} texts As HTML.
 * @property {string} wording The version of the texts.
 * @property {string[]} warnings The keys of texts to read before consenting.
 * @property {boolean} sharedComputer
 */

/** @type {Config} */
export const config = JSON.parse(document.getElementById("config")?.textContent ?? "");
