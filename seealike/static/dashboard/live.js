// Keeps the parts of a page that are marked data-live up to date, and shows times as local ones.

const format = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {Document} page */
function localise(page) {
  for (const time of page.querySelectorAll("time")) {
    time.textContent = format.format(new Date(time.dateTime));
  }
}

/** Whether the reader is selecting text or choosing an option there. @param {Element} part */
function inUse(part) {
  const selection = getSelection();
  return part.matches("select:focus") || (!selection?.isCollapsed && selection?.containsNode(part, true));
}

async function update() {
  const address = location.href;
  const reply = await fetch(address);
  if (reply.redirected) return location.reload(); // The login has run out.
  if (!reply.ok) throw new Error(reply.statusText);
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (address !== location.href) return;
  localise(fresh);
  for (const part of document.querySelectorAll("[data-live]")) {
    const newer = fresh.getElementById(part.id);
    if (newer && !newer.isEqualNode(part) && !inUse(part)) part.replaceWith(newer);
  }
}

export async function refresh() {
  const offline = /** @type {HTMLElement} */ (document.getElementById("offline"));
  offline.hidden = await update().then(
    () => true,
    () => false,
  );
}

async function keepUpToDate() {
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  for (;;) {
    const delay = document.querySelector(".working") ? 2000 : 5000;
    await new Promise((resolve) => setTimeout(resolve, delay));
    if (!document.hidden) await refresh();
  }
}

localise(document);
if (document.querySelector("main [data-live]:not(#notices)")) keepUpToDate();
