// Measuring the screen against a bank card.

import { element } from "../../elements.js";
import { ask, heading, mainButton } from "../../page.js";
import { prose, text } from "../../texts.js";

const CARD_MM = { long: 85.6, short: 53.98 };
const UPRIGHT_BELOW_PX = 600;

/**
 * @param {number} distanceCm
 * @param {boolean} displayChanged
 * @returns {Promise<number>} CSS pixels in a millimetre.
 */
export async function measureCard(distanceCm, displayChanged) {
  const range = { min: "1", max: "12", step: "0.01", value: "3" };
  const slider = element("input", { type: "range", "aria-label": text("card_slider"), ...range });
  const card = element("div", { class: "card" });
  const draw = () => {
    const sides = [CARD_MM.long, CARD_MM.short].map((mm) => `${mm * slider.valueAsNumber}px`);
    [card.style.width, card.style.height] = innerWidth < UPRIGHT_BELOW_PX ? sides.reverse() : sides;
  };
  draw();
  const done = ask([
    heading("card_title"),
    displayChanged ? prose("card_again") : "",
    prose("card"),
    element("div", { class: "calibration" }, slider, card),
    prose("distance", { distance: distanceCm }),
  ]);
  const proceed = mainButton();
  proceed.disabled = true;
  slider.addEventListener("input", () => {
    proceed.disabled = false;
    draw();
  });
  await done;
  return slider.valueAsNumber;
}
