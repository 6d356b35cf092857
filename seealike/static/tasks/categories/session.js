// The trials in turn, with the breaks, checks and records that go between them.

import { Memory, randomKey } from "../../memory.js";
import { ask, element, prose, showProgress, text } from "../../page.js";
import { Buttons } from "./buttons.js";
import { Pictures } from "./pictures.js";
import { Screen, insist } from "./screen.js";
import { Stage } from "./stage.js";

const FEEDBACK_MS = { right: 700, wrong: 1500, too_slow: 1000 };
const STAIRCASE_WAIT_MS = 2000;
const TIMEOUTS_BEFORE_PAUSE = 3;

/** @type {(ms: number) => Promise<void>} */
const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class Session {
  #memory = new Memory("localStorage", "shown");
  #page = randomKey(8);
  #unfocused = false;
  #fullscreen = false;
  #timeouts = 0;
  #rateInDoubt = false;

  /** @param {import("../../run.js").Run} run */
  constructor(run) {
    this.run = run;
    /** @type {import("./types.js").Design} */
    this.design = run.task;
    this.practice = this.design.trials.filter(({ truth }) => truth !== null).length;
    this.screen = new Screen(run);
    this.stage = new Stage(this.design);
    this.pictures = new Pictures(this.design.trials.map(({ pictures }) => pictures));
    this.staircaseMs = this.design.staircase_ms;
    /** A step that an earlier page may have shown, which this browser has no record of. */
    this.suspect = -1;
    this.pictures.take(run.owed()[0] ?? 0);
    addEventListener("blur", () => (this.#unfocused = true));
    document.addEventListener("visibilitychange", () => (this.#unfocused = true));
  }

  /** For someone who comes back among the trials. */
  async resume() {
    const [step] = this.run.owed();
    if (this.#memory.get("last")?.token !== this.run.token) this.suspect = step;
    await this.screen.checkRefreshRate(step);
    await this.screen.checkSize(step);
  }

  /**
   * A page to rest on, with a reminder of the keys. Leaving it fills the screen.
   * @param {string} key
   * @param {Record<string, number>} blanks
   */
  async rest(key, blanks = {}) {
    const done = ask(
      [element("h1", {}, text(`${key}_title`)), prose(key, blanks), ...this.keyReminder()],
      ["start"],
    );
    /** @type {HTMLElement} */ (document.querySelector("#screen .primary")).focus();
    await done;
    if (this.design.fullscreen && document.fullscreenEnabled && !document.fullscreenElement) {
      // A browser or an embedding site may refuse, and the study goes on without.
      await document.documentElement.requestFullscreen().then(() => wait(700), () => {});
    }
    this.#fullscreen = document.fullscreenElement !== null;
    this.#timeouts = 0;
  }

  keyReminder() {
    if (!this.design.keys.length) return [];
    const { element: buttons } = new Buttons(this.design);
    buttons.inert = true;
    return [prose("how_keys"), buttons];
  }

  /** Run every step that is owed, up to but not including `end`. @param {number} end */
  async runUntil(end) {
    const { break_every: every, trials } = this.design;
    const total = trials.length - this.practice;
    for (let step, rested = true; (step = this.run.owed()[0]) < end; rested = false) {
      const done = step - this.practice;
      if (done < 0) showProgress(step + 1, this.practice);
      else showProgress(done + 1, total);
      if (!rested && done > 0 && done % every === 0) await this.rest("break", { done, total });
      await this.#trial(step);
    }
  }

  /** @param {number} step */
  async #trial(step) {
    const trial = this.design.trials[step];
    const { pictures, size } = await this.#prepare(step);
    if (this.run.answered.has(step)) return;
    const { token } = this.run;
    const last = this.#memory.get("last");
    const furthest = last?.token === token ? last.step : -1;
    const shownBefore = step === this.suspect || step <= furthest;
    this.#memory.set("last", { token, step: Math.max(step, furthest), page: this.#page });
    this.#unfocused = !attending();

    const imageMs = trial.image_ms ?? this.staircaseMs;
    const { hertz } = this.screen;
    const { press, showing, rt } = await this.stage.play(pictures, trial.zoom, imageMs, hertz);

    const shownElsewhere = (this.#memory.get("last")?.page ?? this.#page) !== this.#page;
    const fullscreen = this.#fullscreen && document.fullscreenElement !== null;
    const saved = this.run.save(step, {
      response: press?.response ?? null,
      rt_ms: rt,
      input: press?.input ?? "",
      untrusted: press?.trusted === false,
      unfocused: this.#unfocused,
      size_px: Math.round(size * trial.zoom),
      size_degrees: this.screen.degrees(size * trial.zoom),
      fullscreen,
      left_fullscreen: this.#fullscreen && !fullscreen,
      resized: this.screen.changed,
      seen_twice: shownBefore || shownElsewhere,
      flash: showing && { ...showing, image_ms: imageMs, hertz },
    });
    this.#rateInDoubt = showing !== null && Math.abs(showing.hertz / hertz - 1) > 0.05;
    this.#timeouts = press ? 0 : this.#timeouts + 1;
    if (trial.ends_block) {
      const moved = saved.then((reply) => (this.staircaseMs = reply.staircase_ms ?? this.staircaseMs));
      await Promise.race([moved, wait(STAIRCASE_WAIT_MS)]);
    }
    await this.#giveFeedback(trial.truth, press?.response);
  }

  /**
   * Wait until the pictures, the screen and the participant are all ready.
   * @param {number} step
   */
  async #prepare(step) {
    for (;;) {
      const loading = this.pictures.take(step);
      if (!this.stage.enter(this.screen.size) && !this.screen.changed) {
        await insist(prose("small_window"));
        continue;
      }
      const slow = setTimeout(() => this.stage.say(text("waiting")), 1000);
      const pictures = await loading;
      clearTimeout(slow);
      // After a long wait, the participant may be looking elsewhere.
      let interrupted = this.stage.message.textContent !== "";
      this.stage.say("");
      if (this.design.gap_ms) await wait(this.design.gap_ms);
      if (this.#rateInDoubt || this.screen.changed) {
        this.#rateInDoubt = false;
        interrupted ||= this.screen.changed;
        if (!(await this.screen.checkRefreshRate(step, true))) interrupted = true;
        await this.screen.checkSize(step);
      }
      interrupted ||= !attending() || this.#timeouts >= TIMEOUTS_BEFORE_PAUSE;
      interrupted ||= this.#fullscreen && !document.fullscreenElement;
      if (interrupted) {
        await this.rest("pause");
        continue;
      }
      const size = this.stage.enter(this.screen.size);
      if (size) return { pictures, size };
    }
  }

  /**
   * @param {number | null} truth
   * @param {number | undefined} response
   */
  async #giveFeedback(truth, response) {
    if (truth === null && response !== undefined) return;
    const verdict = response === undefined ? "too_slow" : response === truth ? "right" : "wrong";
    this.stage.say(text(verdict, { answer: truth === null ? "" : this.design.choices[truth].label }));
    await wait(FEEDBACK_MS[verdict]);
    this.stage.say("");
  }
}

function attending() {
  return !document.hidden && document.hasFocus() && !document.querySelector("dialog[open]");
}
