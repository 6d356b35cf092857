// Whether the participant can see the page.

let lapses = 0;
const lapse = () => (lapses += 1);
addEventListener("blur", lapse);
addEventListener("covered", lapse); // By one of the page's own dialogs.
document.addEventListener("visibilitychange", lapse);

export function inView() {
  return !document.hidden && !document.querySelector("dialog[open]");
}

export function attending() {
  return inView() && document.hasFocus();
}

/** @returns {() => boolean} Whether the page has been hidden, covered or left since this call. */
export function watchForLapse() {
  const before = inView() ? lapses : -1;
  return () => lapses !== before;
}
