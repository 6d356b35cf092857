// The categories task: name the class of a picture, flashed or in full view.

import { ask, element, prose, text } from "../page.js";
import { Hierarchy } from "./categories/hierarchy.js";
import { Session } from "./categories/session.js";

/** @typedef {import("../run.js").Run} Run */

/** @type {Session | undefined} */
let session;

/** @param {Run} run */
export async function introduce(run) {
  session = new Session(run);
  await session.screen.checkRefreshRate(null);
  await ask([element("h1", {}, text("instructions_title")), ...instructions(session)]);
  await session.screen.checkSize(null);
}

/** @param {Run} run */
export async function perform(run) {
  if (!session) {
    session = new Session(run);
    await session.resume();
  }
  const { practice } = session;
  const count = run.owed().filter((step) => step < practice).length;
  if (count) {
    await session.rest("practice", { count });
    await session.runUntil(practice);
  }
  await session.rest("trials", { count: run.owed().length });
  await session.runUntil(run.steps);
  if (document.fullscreenElement) await document.exitFullscreen();
}

/** @param {Session} session */
function instructions(session) {
  const { flash, keys, deadline_ms: deadline } = session.design;
  const answering = session.stage.panel instanceof Hierarchy ? "how_hierarchy" : "how_buttons";
  const parts = [
    "instructions",
    flash && "how_flash",
    flash?.mask_ms && "how_mask",
    deadline && "how_deadline",
    flash && "flash_warning",
    !keys.length && answering,
  ];
  const blanks = { seconds: (deadline ?? 0) / 1000 };
  return [...parts.flatMap((key) => (key ? prose(key, blanks) : [])), ...session.keyReminder()];
}
