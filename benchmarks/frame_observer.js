// Watches any page from outside its code, and notes each frame on which the picture changes.
// Red counts as an image and blue as a mask. It looks after the page's own frame callbacks have
// run and just before the browser paints, which is when resize observers are called.

addEventListener("DOMContentLoaded", () => {
  const eye = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const tick = document.documentElement.appendChild(document.createElement("i"));
  tick.style.cssText = "position: fixed; top: 0; height: 1px; visibility: hidden";
  const log = (window.observed = { changes: [] });
  let frame = 0;
  let last = "blank";

  function look() {
    const picture = document.querySelector("canvas, img");
    const width = picture?.naturalWidth ?? picture?.width;
    if (!width || !picture.checkVisibility({ visibilityProperty: true })) return [0, 0, 0];
    eye.drawImage(picture, width >> 1, (picture.naturalHeight ?? picture.height) >> 1, 1, 1, 0, 0, 1, 1);
    return [...eye.getImageData(0, 0, 1, 1).data];
  }

  new ResizeObserver(() => {
    const [red, green, blue] = look();
    const what = red > 250 && green < 200 ? "image" : blue > 250 && red < 5 ? "mask" : "blank";
    if (what === last) return;
    log.changes.push({ what, frame, painted: performance.now(), colour: [red, green, blue] });
    last = what;
    dispatchEvent(new CustomEvent(`observed-${what}`, { detail: [red, green, blue] }));
  }).observe(tick);

  requestAnimationFrame(function next(time) {
    frame = time;
    tick.style.width = tick.style.width === "1px" ? "2px" : "1px";
    requestAnimationFrame(next);
  });
});
