// The screen's refresh rate, and durations as whole frames of it.

/** @typedef {{image: number, blank: number, mask: number}} Flash  Milliseconds, or frames. */

export const PHASES = /** @type {const} */ (["image", "blank", "mask"]);

const FRAMES_MEASURED = 40;

/** @returns {Promise<number>} The time at which the next frame begins. */
export const nextFrame = () => new Promise(requestAnimationFrame);

/**
 * The refresh rate behind frame times, some of which may be missing or rounded to a millisecond.
 * @param {number[]} times
 */
export function refreshRate(times) {
  const gaps = times.slice(1).map((time, index) => time - times[index]);
  const sorted = gaps.filter((gap) => gap > 0).sort((a, b) => a - b);
  // A dropped frame only ever lengthens a gap, so a short gap is a single frame.
  const short = sorted[Math.floor(sorted.length / 5)];
  const single = sorted.filter((gap) => gap > short * 0.6 && gap < short * 1.6);
  return (1000 * single.length) / single.reduce((sum, gap) => sum + gap, 0);
}

/** Watch the screen for a moment, and return its refresh rate in hertz. */
export async function measureRefreshRate() {
  const times = [await nextFrame()];
  while (times.length < FRAMES_MEASURED || times[times.length - 1] - times[0] < 600) {
    times.push(await nextFrame());
  }
  return refreshRate(times);
}

/**
 * Whole frames for each phase. Rounding the onsets, not the durations, keeps errors from adding up.
 * The rate is rounded too, so that noise in its measurement cannot tip a tie such as 20 ms at 75 Hz.
 * @param {Flash} ms
 * @param {number} hertz
 * @returns {Flash}
 */
export function planFrames(ms, hertz) {
  const frames = (/** @type {number} */ time) => Math.round((time * Math.round(hertz)) / 1000);
  const image = Math.max(1, frames(ms.image));
  const blank = ms.blank && Math.max(0, frames(ms.image + ms.blank) - image);
  const mask = ms.mask && Math.max(1, frames(ms.image + ms.blank + ms.mask) - image - blank);
  return { image, blank, mask };
}

/**
 * Whether a flash strayed from its plan, by the rule that gives its row the flag `mistimed`.
 * @param {{achieved: Flash, uncertain: boolean}} showing
 * @param {Flash} ms
 * @param {number} hertz
 */
export function isMistimed({ achieved, uncertain }, ms, hertz) {
  const plan = planFrames(ms, hertz);
  return uncertain || PHASES.some((phase) => Math.round((achieved[phase] * hertz) / 1000) !== plan[phase]);
}

/**
 * Whether the image's end and the mask's onset both fall within `tolerance` ms, or a tenth.
 * @param {Flash} ms
 * @param {number} hertz
 * @param {number} tolerance
 */
export function canShow(ms, hertz, tolerance) {
  const { image, blank } = planFrames(ms, hertz);
  return [
    [image, ms.image],
    [image + blank, ms.image + ms.blank],
  ].every(([frames, wanted]) => {
    const error = Math.abs((frames * 1000) / Math.round(hertz) - wanted);
    return error <= Math.max(tolerance, wanted / 10);
  });
}
