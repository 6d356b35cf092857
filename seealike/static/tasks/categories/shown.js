// Which trials this browser has begun to show, in any tab and across reloads.

import { Memory, randomKey } from "../../memory.js";

/** @typedef {{token: string, step: number, page: string}} Mark The furthest step, and who began it. */

export class Shown {
  #memory = new Memory("localStorage", "shown");
  #page = randomKey(8);
  /** A step that another browser may have shown. */
  #suspect = -1;

  /** @param {string} token */
  constructor(token) {
    this.token = token;
  }

  /** For a run that has yet to reach its trials. */
  start() {
    if (!this.#mark) this.#write(-1);
  }

  /** For a run that is among its trials. @param {number} step The next that is owed. */
  resume(step) {
    if (!this.#mark) this.#suspect = step;
  }

  /**
   * Call this before a trial's cross, so that the record is there even if the browser is killed.
   * @param {number} step
   */
  begin(step) {
    const furthest = this.#mark?.step ?? -1;
    this.#write(Math.max(step, furthest));
    const byAnotherTab = () => (this.#mark?.page ?? this.#page) !== this.#page;
    return {
      seenTwice: () => step === this.#suspect || step <= furthest || byAnotherTab(),
      /** For a trial whose image was never shown. */
      takeBack: () => byAnotherTab() || this.#write(furthest),
    };
  }

  /** @returns {Mark | undefined} */
  get #mark() {
    const last = this.#memory.get("last");
    return last?.token === this.token ? last : undefined;
  }

  /** @param {number} step */
  #write(step) {
    this.#memory.set("last", { token: this.token, step, page: this.#page });
  }
}
