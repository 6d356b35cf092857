// Keeps the parts of a page that are marked data-live up to date, and shows times as local ones.

const format = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {Document} page */
function localise(page) {
  for (const time of page.querySelectorAll("time")) {
    time.textContent = format.format(new Date(time.dateTime));
  }
}

async function refresh() {
  const reply = await fetch(location.href);
  if (reply.redirected) return location.reload(); // The login has run out.
  if (!reply.ok) throw new Error(reply.statusText);
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  localise(fresh);
  for (const part of document.querySelectorAll("[data-live]")) {
    const newer = fresh.getElementById(part.id);
    const selected = !getSelection()?.isCollapsed && getSelection()?.containsNode(part, true);
    if (newer && !newer.isEqualNode(part) && !selected) part.replaceWith(newer);
  }
  dispatchEvent(new Event("refreshed"));
}

async function keepUpToDate() {
  const offline = /** @type {HTMLElement} */ (document.getElementById("offline"));
  for (;;) {
    const delay = document.querySelector(".working") ? 2000 : 5000;
    await new Promise((resolve) => setTimeout(resolve, delay));
    if (document.hidden) continue;
    offline.hidden = await refresh().then(
      () => true,
      () => false,
    );
  }
}

localise(document);
if (document.querySelector("main [data-live]:not(#notices)")) keepUpToDate();
