// What is known of the participant's screen: its refresh rate, its zoom and its physical size.

import { Memory } from "../../memory.js";
import { ask, element, prose, sheet, show, text } from "../../page.js";
import { Incompatible } from "../../run.js";
import { canShow, measureRefreshRate } from "./frames.js";

const CARD_MM = { long: 85.6, short: 53.98 };

export class Screen {
  /** Zero until measured. */
  hertz = 0;
  #memory = new Memory("localStorage", "screen");

  /** @param {import("../../run.js").Run} run */
  constructor(run) {
    this.run = run;
    /** @type {import("./types.js").Design} */
    this.design = run.task;
    const known = this.#memory.get("last");
    /** @type {{token: string, display: string, pixelsPerMm: number}} */
    this.known = known?.token === run.token ? known : { token: run.token, display: "", pixelsPerMm: 0 };
  }

  /** Whether the zoom or the screen is not the one that was measured. */
  get changed() {
    return this.known.display !== display();
  }

  /**
   * Measure the refresh rate, until it suits the study or the participant gives up.
   * @param {number | null} step
   * @param {boolean} quietly Leave the page as it is, unless there is a problem.
   * @returns {Promise<boolean>} Whether the page was left as it was.
   */
  async checkRefreshRate(step, quietly = false) {
    const { flash } = this.design;
    if (!flash) return true;
    if (!quietly) show(sheet(prose("checking_screen")));
    // A page that is still loading can draw slowly for a moment.
    for (let attempt = 0; attempt < 3; attempt++) {
      this.hertz = await measureRefreshRate();
      const rest = { blank: flash.blank_ms, mask: flash.mask_ms };
      if (flash.image_ms.every((image) => canShow({ image, ...rest }, this.hertz, flash.tolerance_ms))) {
        this.run.note("refresh_rate", step, { hertz: this.hertz });
        return quietly;
      }
    }
    this.run.note("unsuitable_screen", step, { hertz: this.hertz });
    await insist(prose("slow_screen", { hertz: Math.round(this.hertz) }));
    return this.checkRefreshRate(step);
  }

  /**
   * Record the zoom and screen if they are new, and then have the card measured, if sizes need it.
   * @param {number | null} step
   */
  async checkSize(step) {
    if (!this.changed) return;
    const again = this.known.display !== "";
    this.run.note(again ? "display_changed" : "display", step, JSON.parse(display()));
    const pixelsPerMm = this.design.size_degrees ? await this.#measureCard(again) : 0;
    if (pixelsPerMm) this.run.note("calibrated", step, { pixels_per_mm: pixelsPerMm });
    this.known = { token: this.run.token, display: display(), pixelsPerMm };
    this.#memory.set("last", this.known);
  }

  /** The longer side of an unscaled image, in CSS pixels. */
  get size() {
    const { size_degrees: degrees, size_px: pixels } = this.design;
    return degrees ? 2 * this.#distance * Math.tan((degrees * Math.PI) / 360) : pixels;
  }

  /** @param {number} pixels */
  degrees(pixels) {
    return this.#distance ? (Math.atan(pixels / 2 / this.#distance) * 360) / Math.PI : null;
  }

  /** From the eyes to the screen, in CSS pixels. */
  get #distance() {
    return this.known.pixelsPerMm * this.design.distance_cm * 10;
  }

  /** @param {boolean} again */
  async #measureCard(again) {
    const range = { min: "1", max: "12", step: "0.01", value: "3" };
    const slider = element("input", { type: "range", "aria-label": text("card_slider"), ...range });
    const card = element("div", { class: "card" });
    const draw = () => {
      const sides = [CARD_MM.long, CARD_MM.short].map((mm) => `${mm * slider.valueAsNumber}px`);
      [card.style.width, card.style.height] = innerWidth < 600 ? sides.reverse() : sides;
    };
    draw();
    const done = ask([
      element("h1", {}, text("card_title")),
      ...(again ? [prose("card_again")] : []),
      prose("card"),
      element("div", { class: "calibration" }, slider, card),
      prose("distance", { distance: this.design.distance_cm }),
    ]);
    const proceed = /** @type {HTMLButtonElement} */ (document.querySelector("#screen .primary"));
    proceed.disabled = true;
    slider.addEventListener("input", () => {
      proceed.disabled = false;
      draw();
    });
    await done;
    return slider.valueAsNumber;
  }
}

/** Explain what stands in the way, and wait for another try. @param {Node} problem */
export async function insist(problem) {
  if ((await ask([problem], ["try_again", "give_up"])) === "give_up") throw new Incompatible();
}

/** What changes with the zoom or the screen, but not when a phone turns or a window is resized. */
function display() {
  // Desktop Safari alone keeps its pixel ratio when zoomed. There it shows in the window's widths.
  const safari = "safari" in window && window.top === window;
  return JSON.stringify({
    pixel_ratio: Number(devicePixelRatio.toFixed(3)),
    pinch_zoom: Number((visualViewport?.scale ?? 1).toFixed(2)),
    page_zoom: safari ? Math.round((20 * outerWidth) / innerWidth) / 20 : 1,
    screen_long: Math.max(screen.width, screen.height),
    screen_short: Math.min(screen.width, screen.height),
  });
}
