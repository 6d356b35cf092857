// Draws fixation, image, blank and mask on a canvas, each on its planned frame, and times them.

import { PHASES, nextFrame, planFrames, refreshRate } from "./frames.js";
import { Receipts } from "./receipts.js";

/** @typedef {import("./frames.js").Flash} Flash */
/**
 * @typedef {object} Showing What became of one flash.
 * @property {Flash & {fixation: number}} achieved Milliseconds.
 * @property {number} dropped Frames missed between the image's onset and the end of the flash.
 * @property {boolean} uncertain A frame was missed at a change, which may thus have come late.
 * @property {number} hertz The refresh rate that this trial's own frames suggest.
 */

const STEADY_FRAMES = 4;
const LONGEST_WAIT_MS = 500;

export class Presenter {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {string} background
   * @param {string} ink The colour of the fixation cross.
   */
  constructor(canvas, background, ink) {
    this.canvas = canvas;
    this.context = /** @type {CanvasRenderingContext2D} */ (
      canvas.getContext("2d", { alpha: false })
    );
    this.background = background;
    this.ink = ink;
    this.receipts = new Receipts(background);
  }

  /** @param {number} side In CSS pixels. The canvas gets one pixel for each of the screen's. */
  resize(side) {
    const pixels = Math.round(side * devicePixelRatio);
    if (this.canvas.width !== pixels || this.canvas.height !== pixels) {
      this.canvas.width = this.canvas.height = pixels;
    }
    this.canvas.style.width = this.canvas.style.height = `${pixels / devicePixelRatio}px`;
    this.clear();
  }

  clear() {
    this.context.fillStyle = this.background;
    this.context.fillRect(0, 0, this.canvas.width, this.canvas.height);
  }

  fixation() {
    this.clear();
    const middle = Math.round(this.canvas.width / 2);
    const half = Math.max(1, Math.round(devicePixelRatio));
    this.context.fillStyle = this.ink;
    this.context.fillRect(middle - 9 * half, middle - half, 18 * half, 2 * half);
    this.context.fillRect(middle - half, middle - 9 * half, 2 * half, 18 * half);
  }

  /**
   * Draw `bitmap` in the centre, cropped to cover exactly the place of `image`.
   * @param {ImageBitmap} bitmap
   * @param {number} share The image's longer side, as a share of the canvas.
   * @param {ImageBitmap} image
   */
  draw(bitmap, share, image = bitmap) {
    const side = this.canvas.width;
    const zoom = (side * share) / Math.max(image.width, image.height);
    const width = Math.round(image.width * zoom);
    const height = Math.round(image.height * zoom);
    const crop = Math.min(bitmap.width / image.width, bitmap.height / image.height);
    this.clear();
    this.context.imageSmoothingQuality = "medium";
    this.context.drawImage(
      bitmap,
      (bitmap.width - image.width * crop) / 2,
      (bitmap.height - image.height * crop) / 2,
      image.width * crop,
      image.height * crop,
      (side - width) >> 1,
      (side - height) >> 1,
      width,
      height,
    );
  }

  /**
   * Show one flash, and leave the canvas blank.
   * @param {{image: ImageBitmap, mask?: ImageBitmap, share: number}} pictures
   * @param {Flash & {fixation: number}} ms
   * @param {number} hertz
   * @param {(onset: number) => boolean} begin Called on the image's first frame, which it can refuse.
   * @returns {Promise<Showing | null>} Null if nothing but the cross was shown.
   */
  async flash({ image, mask, share }, ms, hertz, begin) {
    const clock = new FrameClock(hertz);
    const plan = planFrames(ms, hertz);
    await clock.tick();
    this.fixation();
    const start = clock.time;
    // A busy computer tends to stay busy for a moment, so hold the cross until frames come on time.
    do await clock.tick();
    while (
      clock.framesSince(start) < Math.round(ms.fixation / clock.period) ||
      (clock.steady < STEADY_FRAMES && clock.time - start < ms.fixation + LONGEST_WAIT_MS)
    );

    const onset = clock.time;
    if (!begin(onset)) return null;
    const achieved = { fixation: onset - start, image: 0, blank: 0, mask: 0 };
    const droppedBefore = clock.dropped;
    const phases = PHASES.filter((phase) => plan[phase]);
    /** @type {Promise<boolean>[]} */
    const doubts = [];
    /** @type {Promise<number>[]} */
    const receipts = [];
    const change = async (/** @type {ImageBitmap | undefined} */ bitmap) => {
      if (bitmap) this.draw(bitmap, share, image);
      else this.clear();
      receipts.push(this.receipts.request());
      const overran = clock.overran();
      await clock.tick();
      doubts.push(clock.missedLast ? Promise.resolve(true) : overran);
    };
    let end = 0;
    for (const phase of phases) {
      const from = clock.time;
      end += plan[phase];
      await change({ image, blank: undefined, mask }[phase]);
      while (clock.framesSince(onset) < end) await clock.tick();
      achieved[phase] = clock.time - from;
    }
    await change(undefined);

    const presented = await this.receipts.collect(receipts);
    phases.forEach((phase, at) => {
      // These times are blurred by up to 4 ms, so they overrule the frames only when well apart.
      const length = presented[at + 1] - presented[at];
      if (Math.abs(length - achieved[phase]) > Math.max(0.75 * clock.period, 6)) {
        achieved[phase] = Math.max(0, length);
      }
    });
    return {
      achieved,
      dropped: clock.dropped - droppedBefore,
      uncertain: (await Promise.all(doubts)).includes(true),
      hertz: refreshRate(clock.stamps),
    };
  }
}

/** Follows the screen's frames, and notices those that were missed or begun too late to be shown. */
class FrameClock {
  /** @param {number} hertz */
  constructor(hertz) {
    this.period = 1000 / hertz;
    /** @type {number[]} */
    this.stamps = [];
    /** When the frame began to which drawing now belongs. */
    this.time = 0;
    this.dropped = 0;
    this.missedLast = false;
    /** How many frames in a row have begun promptly. */
    this.steady = 0;
  }

  async tick() {
    const stamp = await nextFrame();
    const lag = Math.max(0, performance.now() - stamp) / this.period;
    const previous = this.stamps.length ? this.time : stamp - this.period;
    this.stamps.push(stamp);
    // A callback that was held up still carries the time of the frame that it was meant for.
    this.time = Math.max(previous, stamp + Math.floor(lag) * this.period);
    const frames = this.framesSince(previous);
    this.dropped += Math.max(0, frames - 1);
    this.missedLast = frames !== 1;
    this.steady = this.missedLast || lag > 0.5 ? 0 : this.steady + 1;
  }

  /** @param {number} time */
  framesSince(time) {
    return Math.round((this.time - time) / this.period);
  }

  /** Whether this frame's painting goes on into the next. A message arrives once it is done. */
  async overran() {
    const { time } = this;
    const { port1, port2 } = new MessageChannel();
    port2.postMessage(null);
    await new Promise((resolve) => (port1.onmessage = resolve));
    port1.close();
    return performance.now() - time > this.period;
  }
}
