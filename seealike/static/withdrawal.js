// Withdrawing. Like an answer, a withdrawal is kept in the outbox until the server has it.

import { byId } from "./elements.js";
import * as outbox from "./outbox.js";
import { confirmed, sheet, show, showLast } from "./page.js";
import { prose, text } from "./texts.js";

/**
 * Show the Withdraw button, and wait until it is confirmed, in this tab or another.
 * @param {string} token
 * @returns {Promise<void>}
 */
export function offerWithdrawal(token) {
  const offer = byId("withdraw");
  offer.textContent = text("withdraw");
  offer.hidden = false;
  return new Promise((resolve) => {
    offer.onclick = async () => (await confirmed("withdraw_question", "withdraw_yes")) && resolve();
    addEventListener("storage", () => outbox.holdsWithdrawal(token) && resolve());
  });
}

/**
 * @param {string} token
 * @returns {Promise<import("./run.js").State>}
 */
export async function withdraw(token) {
  showLast(erasing());
  const reply = await outbox.sendWithdrawal(token);
  if (reply.refused) throw reply.refusal;
  return reply;
}

/** Send a withdrawal that an earlier page could not, before the run can resume. @param {string} token */
export async function finishWithdrawing(token) {
  if (!outbox.holdsWithdrawal(token)) return;
  show(erasing());
  const { refused, refusal } = await outbox.sendWithdrawal(token);
  if (refused && refused !== "unknown_run") throw refusal;
}

function erasing() {
  const page = sheet(prose("withdrawing"));
  page.classList.add("withdrawing");
  return page;
}
