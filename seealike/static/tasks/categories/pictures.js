// Loads the coming trials' pictures in the background, holding only a window of them in memory.

import { download } from "../../server.js";

const TRIALS_FETCHED = 60;
const BYTES_FETCHED = 32e6;
const TRIALS_DECODED = 3;
const CONNECTIONS = 3;

export class Pictures {
  /** @type {Map<string, {arrival: Promise<Blob>, bytes: number}>} */
  #files = new Map();
  /** @type {Map<string, Promise<ImageBitmap>>} */
  #bitmaps = new Map();
  #position = 0;
  #connections = 0;

  /** @param {string[][]} trials The addresses of each trial's pictures. */
  constructor(trials) {
    this.trials = trials;
  }

  /**
   * A trial's decoded pictures, however long they take. Those of earlier trials are let go.
   * @param {number} position
   */
  take(position) {
    this.#position = position;
    const fetched = this.#ahead(TRIALS_FETCHED);
    for (const address of this.#files.keys()) {
      if (!fetched.has(address)) this.#files.delete(address);
    }
    const decoded = this.#ahead(TRIALS_DECODED);
    for (const [address, bitmap] of this.#bitmaps) {
      if (decoded.has(address)) continue;
      this.#bitmaps.delete(address);
      bitmap.then((unused) => unused.close());
    }
    for (const address of decoded) this.#bitmap(address);
    this.#fetchAhead();
    return Promise.all(this.trials[position].map((address) => this.#bitmap(address)));
  }

  /** @param {number} count */
  #ahead(count) {
    return new Set(this.trials.slice(this.#position, this.#position + count).flat());
  }

  #fetchAhead() {
    let bytes = 0;
    for (const address of this.#ahead(TRIALS_FETCHED)) {
      if (this.#connections >= CONNECTIONS || bytes >= BYTES_FETCHED) return;
      bytes += this.#file(address).bytes;
    }
  }

  /** @param {string} address */
  #file(address) {
    const known = this.#files.get(address);
    if (known) return known;
    const file = { arrival: download(address), bytes: 0 };
    this.#files.set(address, file);
    this.#connections += 1;
    file.arrival.then((blob) => {
      file.bytes = blob.size;
      this.#connections -= 1;
      this.#fetchAhead();
    });
    return file;
  }

  /** @param {string} address */
  #bitmap(address) {
    const bitmap =
      this.#bitmaps.get(address) ?? this.#file(address).arrival.then((blob) => createImageBitmap(blob));
    this.#bitmaps.set(address, bitmap);
    return bitmap;
  }
}
