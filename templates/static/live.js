// Keeps the page's [data-live] element current, until the server stops marking it as live.
const INTERVAL_MS = 2000;
const PATIENCE_MS = 10000;
const FOCUSABLE = "a, summary, [tabindex]";
const SCROLLING = "pre, .scrolls";
const lost = Object.assign(document.createElement("p"), { className: "caution lost", role: "alert" });
let updatedAt = new Date();

async function refresh() {
  const shown = document.querySelector("[data-live]");
  if (!shown) return;
  try {
    if (!document.hidden) {
      const answer = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
      if (!answer.ok) throw new Error(answer.statusText);
      const page = new DOMParser().parseFromString(await answer.text(), "text/html");
      replace(shown, page.getElementById(shown.id));
      updatedAt = new Date();
      lost.remove();
    }
  } catch {
    lost.textContent = `The server does not answer. This is how it stood at ${updatedAt.toLocaleTimeString()}.`;
    document.body.append(lost);
  }
  setTimeout(refresh, INTERVAL_MS);
}

function replace(shown, fresh) {
  if (!fresh || fresh.isEqualNode(shown)) return;
  const focused = [...shown.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
  // From the end, where the log is: a report may appear above it.
  const boxes = (within) => [...within.querySelectorAll(SCROLLING)].reverse();
  const places = boxes(shown).map(({ scrollLeft, scrollTop, scrollHeight, clientHeight }) => ({
    left: scrollLeft,
    // Whoever has scrolled to the end follows it.
    top: scrollTop && scrollTop + clientHeight >= scrollHeight - 2 ? 2 ** 30 : scrollTop,
  }));
  const { scrollX, scrollY } = window;
  shown.replaceWith(fresh);
  boxes(fresh).forEach((box, n) => places[n] && box.scrollTo(places[n]));
  scrollTo(scrollX, scrollY);
  fresh.querySelectorAll(FOCUSABLE)[focused]?.focus({ preventScroll: true });
}

setTimeout(refresh, INTERVAL_MS);
