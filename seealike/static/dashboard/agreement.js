// The controls of the agreement table. The address holds their state, and the server selects rows.

import { refresh } from "./live.js";

const controls = /** @type {HTMLFormElement} */ (document.getElementById("controls"));
let asking = false;

controls.addEventListener("input", () => {
  controls.percent.value = `${controls.threshold.value}%`;
  ask();
});

/** One request at a time, however fast the slider moves. */
async function ask() {
  if (asking) return;
  asking = true;
  for (let shown = ""; shown !== wanted(); ) {
    shown = wanted();
    history.replaceState(null, "", `?${shown}`);
    await Promise.all([refresh(), new Promise((resolve) => setTimeout(resolve, 150))]);
  }
  asking = false;
}

function wanted() {
  return new URLSearchParams(/** @type {any} */ (new FormData(controls))).toString();
}
