// What the browser remembers across reloads. Keys carry the study, so studies share nothing.

import { config } from "./config.js";

/** A frame on another site may be denied storage, and a full disk refuses writes. */
export class Memory {
  /**
   * @param {"localStorage" | "sessionStorage"} where
   * @param {string} topic
   */
  constructor(where, topic) {
    this.where = where;
    this.prefix = `seealike ${config.study} ${topic} `;
  }

  /**
   * @template T
   * @param {(storage: Storage) => T} use
   */
  #attempt(use) {
    try {
      return use(window[this.where]);
    } catch {
      return undefined;
    }
  }

  /** @param {string} key */
  get(key) {
    return this.#attempt((storage) => JSON.parse(storage.getItem(this.prefix + key) ?? "null"));
  }

  /**
   * @param {string} key
   * @param {unknown} value
   */
  set(key, value) {
    this.#attempt((storage) => storage.setItem(this.prefix + key, JSON.stringify(value)));
  }

  /** @param {string} key */
  remove(key) {
    this.#attempt((storage) => storage.removeItem(this.prefix + key));
  }

  keys() {
    const all = this.#attempt((storage) => Object.keys(storage)) ?? [];
    return all.filter((key) => key.startsWith(this.prefix)).map((key) => key.slice(this.prefix.length));
  }
}

/** @param {number} bytes */
export function randomKey(bytes) {
  const random = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(random, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

const tokens = new Memory(config.sharedComputer ? "sessionStorage" : "localStorage", "token");
/** On a shared computer a token goes with its tab, unless its run is unfinished. */
const unfinished = new Memory("localStorage", "unfinished");

/** The token in the address, as in a preview or a link that the researcher sent to resume a run. */
export function linkedToken() {
  return location.hash.match(/^#([\w.-]{32,400})$/)?.[1];
}

/** The token is made before joining, so a lost reply or a second tab cannot start a second run. */
export function ownToken() {
  const linked = linkedToken();
  if (linked) return linked;
  const token = tokens.get(config.person) ?? unfinished.get(config.person) ?? randomKey(24);
  tokens.set(config.person, token);
  // Without storage, only the address survives a reload.
  if (tokens.get(config.person) !== token) history.replaceState(null, "", `#${token}`);
  return /** @type {string} */ (token);
}

/** For the next person at a shared computer. */
export function newToken() {
  history.replaceState(null, "", location.pathname + location.search);
  tokens.set(config.person, randomKey(24));
  return ownToken();
}

/** @param {string} token */
export function markUnfinished(token) {
  if (config.sharedComputer && !linkedToken()) unfinished.set(config.person, token);
}

/** @param {string} token */
export function markFinished(token) {
  if (unfinished.get(config.person) === token) unfinished.remove(config.person);
}
