// The last page, and withdrawing.

import { forgetToken } from "./memory.js";
import { button, byId, element, prose, sheet, text } from "./page.js";

/**
 * @typedef {{code: string | null, redirect: string | null, post_to: string | null,
 *   fields: Record<string, string>, ask_to_return: boolean, next_person: boolean}} Departure
 */

/**
 * @param {string} outcome
 * @param {Departure} departure
 */
export function lastPage(outcome, departure) {
  const page =
    outcome === "completed"
      ? sheet(element("h1", {}, text("debrief_title")), prose("debrief"))
      : sheet(prose(outcome));
  if (departure.code) {
    const code = element("output", { id: "code", dir: "ltr" }, departure.code);
    page.append(element("p", { class: "code" }, element("label", { for: "code" }, text("code")), code));
  }
  if (departure.ask_to_return) page.append(prose("ask_to_return"));
  const actions = element("div", { class: "actions" });
  if (departure.redirect) {
    const link = { href: departure.redirect, class: "primary", rel: "noreferrer" };
    actions.append(element("a", link, text("return")));
  }
  if (departure.post_to) {
    const form = element("form", { method: "post", action: departure.post_to });
    for (const [name, value] of Object.entries(departure.fields)) {
      form.append(element("input", { type: "hidden", name, value }));
    }
    form.append(element("button", { class: "primary" }, text("submit")));
    actions.append(form);
  }
  if (departure.next_person) actions.append(button("next_person", startAfresh));
  if (actions.childElementCount) page.append(actions);
  return page;
}

function startAfresh() {
  forgetToken();
  history.replaceState(null, "", location.pathname + location.search);
  location.reload();
}

/** Show the Withdraw button, which asks before it acts. @param {() => void} withdraw */
export function offerWithdrawal(withdraw) {
  const offer = byId("withdraw");
  offer.textContent = text("withdraw");
  offer.hidden = false;
  offer.onclick = () => {
    const cancel = button("withdraw_no", () => dialog.close(), "");
    const erase = button("withdraw_yes", () => dialog.close("erase"), "danger");
    const actions = element("div", { class: "actions" }, cancel, erase);
    const dialog = element("dialog", {}, prose("withdraw_question"), actions);
    dialog.addEventListener("keydown", (event) => event.stopPropagation());
    dialog.addEventListener("close", () => {
      dialog.remove();
      if (dialog.returnValue === "erase") withdraw();
    });
    document.body.append(dialog);
    dialog.showModal();
  };
}
