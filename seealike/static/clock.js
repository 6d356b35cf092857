// Waiting, and how finely the browser tells the time.

/** Firefox and Safari tick every millisecond. Defences against fingerprinting make it 17 or 100. */
export const COARSEST_STEP_MS = 2;

const STEPS_WATCHED = 4;
const LONGEST_WATCH_MS = 300;

/** @type {(ms: number) => Promise<void>} */
export const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** The smallest step that the clock was seen to take, in milliseconds, or 0 if it took none. */
export function clockStep() {
  const steps = [];
  const end = Date.now() + LONGEST_WATCH_MS;
  for (let last = performance.now(); steps.length < STEPS_WATCHED && Date.now() < end; ) {
    const now = performance.now();
    if (now > last) steps.push(now - last);
    last = now;
  }
  return steps.length ? Number(Math.min(...steps).toFixed(3)) : 0;
}
