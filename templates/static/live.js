// Keeps the page's [data-live] element current, until the server stops marking it as live.
const INTERVAL_MS = 2000;
const FOCUSABLE = "a, summary, [tabindex]";

async function refresh() {
  const shown = document.querySelector("[data-live]");
  if (!shown) return;
  try {
    const answer = document.hidden ? null : await fetch(location.href);
    if (answer?.ok) {
      const page = new DOMParser().parseFromString(await answer.text(), "text/html");
      replace(shown, page.getElementById(shown.id));
    }
  } catch {
    // The server is restarting. The next try may work.
  }
  setTimeout(refresh, INTERVAL_MS);
}

function replace(shown, fresh) {
  if (!fresh || fresh.isEqualNode(shown)) return;
  const focused = [...shown.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
  shown.replaceWith(fresh);
  fresh.querySelectorAll(FOCUSABLE)[focused]?.focus({ preventScroll: true });
}

setTimeout(refresh, INTERVAL_MS);
