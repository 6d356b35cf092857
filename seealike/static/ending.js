// The last page: how the run ended or why it cannot go on, and the way back to the recruiter.

import { config } from "./config.js";
import { element } from "./elements.js";
import { newToken } from "./memory.js";
import { notice } from "./notices.js";
import { actions, button, heading, sheet, showLast } from "./page.js";
import { Refusal } from "./server.js";
import { prose, text } from "./texts.js";

/**
 * @typedef {{code: string | null, redirect: string | null, post_to: string | null,
 *   fields: Record<string, string>, ask_to_return: boolean, next_person: boolean}} Departure
 */

/** The reasons that need not be the end, each with the text of its button. */
const WAYS_ON = new Map([
  ["failed", "try_again"],
  ["paused", "try_again"],
  ["unknown_run", "try_again"],
  ["cannot_withdraw", "continue"],
]);

/** @param {import("./run.js").State} state */
export function showEnding({ outcome, departure }) {
  notice("refused", false);
  const words = outcome === "completed" ? [heading("debrief_title"), prose("debrief")] : [prose(outcome)];
  showLast(lastPage(words, departure));
}

/** @param {unknown} error */
export function showFailure(error) {
  const refusal = error instanceof Refusal && error.message in config.texts ? error : undefined;
  if (!refusal) console.error(error);
  const reason = refusal?.message ?? "failed";
  const wayOn = WAYS_ON.get(reason);
  const style = refusal?.departure?.redirect ? "" : "primary";
  const buttons = wayOn ? [button(wayOn, () => location.reload(), style)] : [];
  showLast(lastPage([prose(reason)], refusal?.departure, buttons));
}

/**
 * @param {Node[]} words
 * @param {Partial<Departure>} departure
 * @param {Node[]} otherButtons
 */
function lastPage(words, departure = {}, otherButtons = []) {
  const page = sheet(...words);
  if (departure.code) {
    const code = element("output", { id: "code", dir: "ltr" }, departure.code);
    page.append(element("p", { class: "code" }, element("label", { for: "code" }, text("code")), code));
  }
  if (departure.ask_to_return) page.append(prose("ask_to_return"));
  const buttons = [];
  if (departure.redirect) {
    const link = { href: departure.redirect, class: "primary", rel: "noreferrer" };
    buttons.push(element("a", link, text("return")));
  }
  if (departure.post_to) {
    const form = element("form", { method: "post", action: departure.post_to });
    for (const [name, value] of Object.entries(departure.fields ?? {})) {
      form.append(element("input", { type: "hidden", name, value }));
    }
    form.append(element("button", { class: "primary" }, text("submit")));
    buttons.push(form);
  }
  if (departure.next_person) buttons.push(button("next_person", startAfresh));
  buttons.push(...otherButtons);
  if (buttons.length) page.append(actions(...buttons));
  return page;
}

function startAfresh() {
  newToken();
  location.reload();
}
