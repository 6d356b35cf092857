// Whether the participant can see the page.

let lapses = 0;
const lapse = () => (lapses += 1);
addEventListener("blur", lapse);
addEventListener("covered", lapse); // By one of the page's own dialogs.
document.addEventListener("visibilitychange", lapse);

// A press is proof of attention. `document.hasFocus()` is none, as some browsers never grant focus.
let elsewhere = false;
addEventListener("blur", () => (elsewhere = true));
for (const type of ["focus", "pointerdown", "keydown", "click"]) {
  addEventListener(type, () => (elsewhere = false), type !== "focus");
}

function inView() {
  return !document.hidden && !document.querySelector("dialog[open]");
}

export function attending() {
  return inView() && !elsewhere;
}

/** @returns {() => boolean} Whether the page has been hidden, covered or left since this call. */
export function watchForLapse() {
  const before = inView() ? lapses : -1;
  return () => lapses !== before;
}
