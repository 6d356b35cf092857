// From arrival to debrief.

import { lastPage, offerWithdrawal } from "./ending.js";
import { ownToken } from "./memory.js";
import * as outbox from "./outbox.js";
import { ask, button, config, element, notice, prose, sheet, show, showLast } from "./page.js";
import { Incompatible, Run } from "./run.js";
import { Refusal, persist, post } from "./server.js";

/** @typedef {import("./run.js").State} State */

const token = ownToken();
const query = Object.fromEntries(new URLSearchParams(location.search));

/** @param {string} path */
function request(path, body = {}) {
  return persist(() => post(token, path, body));
}

/** @param {boolean} mayJoin */
function askConsent(mayJoin) {
  const content = [element("h1", {}, document.title), prose("consent")];
  return mayJoin ? ask(content, ["agree", "decline"]) : ask([...content, prose("accept_first")], []);
}

function device() {
  return {
    browser: navigator.userAgent.slice(0, 400),
    screen_width: screen.width,
    screen_height: screen.height,
    pixel_ratio: devicePixelRatio,
    touch: navigator.maxTouchPoints > 0,
    webdriver: navigator.webdriver === true,
  };
}

/** @returns {Promise<State>} */
async function takePart() {
  // Read before the visit: an answer that leaves the outbox meanwhile would be in neither list.
  const unsent = outbox.unsentSteps(token);
  outbox.flush();
  let state = await request("visit", { query });
  const resumed = !state.newcomer && !state.preview;
  if (state.preview) notice("preview");
  if (!resumed) {
    if ((await askConsent(state.preview || state.mayJoin)) === "decline") {
      return request("decline", { query });
    }
    show(sheet(prose("loading")));
    if (!state.preview) {
      state = await request("join", { query, wording: config.wording, device: device() });
    }
  }
  if (state.outcome) return state;
  offerWithdrawal(withdraw);
  const run = new Run(token, state, unsent);
  if (resumed) run.note("resumed", run.owed()[0] ?? null, device());
  /** @type {import("./run.js").Task} */
  const task = await import(`./tasks/${config.task}.js`);
  try {
    if (state.stage !== "trials") {
      await task.introduce(run);
      await run.reach("trials");
    }
    return await complete(run, task);
  } catch (error) {
    // Someone who has begun can go back to a screen that worked, so their run stays open.
    if (error instanceof Incompatible && !run.answered.size) return request("end/incompatible");
    throw error;
  }
}

/**
 * @param {Run} run
 * @param {import("./run.js").Task} task
 * @returns {Promise<State>}
 */
async function complete(run, task) {
  for (;;) {
    if (run.owed().length) await task.perform(run);
    show(sheet(prose("saving")));
    await outbox.flush();
    try {
      return await request("end/completed");
    } catch (error) {
      if (!(error instanceof Refusal) || !error.missing.length) throw error;
      for (const step of error.missing) run.answered.delete(step);
    }
  }
}

async function withdraw() {
  try {
    const state = await request("end/withdrawn");
    outbox.discard(token);
    // Reloading ends whatever trial is under way. A preview has no stored state to reload into.
    if (token.startsWith("preview.")) end(state);
    else location.reload();
  } catch (error) {
    notice(error instanceof Refusal ? error.message : "failed");
  }
}

/** @param {State} state */
function end(state) {
  notice("refused", false);
  showLast(lastPage(state.outcome, state.departure));
  if (state.outcome === "completed") offerWithdrawal(withdraw);
}

/** @param {unknown} error */
function explain(error) {
  console.error(error);
  const known = error instanceof Refusal && error.message in config.texts;
  const reason = known ? error.message : error instanceof Incompatible ? "incompatible" : "failed";
  const retry = element("div", { class: "actions" }, button("try_again", () => location.reload()));
  const passing = ["failed", "paused", "unknown_run", "incompatible"].includes(reason);
  showLast(sheet(prose(reason), passing ? retry : ""));
}

addEventListener("hashchange", () => location.reload());
takePart().then(end, explain);
