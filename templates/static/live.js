// Keeps the page's [data-live] element current, until the server stops marking it as live.
const INTERVAL_MS = 2000;
const PATIENCE_MS = 10000;
const FOCUSABLE = "a, summary, [tabindex]";
const notice = Object.assign(document.createElement("p"), { className: "caution lost", role: "alert" });
const isSignedIn = (page) => page.body.hasAttribute("data-signed-in");
let updatedAt = new Date();
// As the server sent it last. What is shown differs, once the reader has opened a fold.
document.body.normalize();
let known = document.querySelector("[data-live]")?.cloneNode(true);

async function refresh() {
  const shown = document.querySelector("[data-live]");
  if (!shown) return;
  if (!document.hidden) {
    const trouble = await update(shown).catch(() => `The server does not answer. ${asOf()}`);
    if (!trouble) notice.remove();
    else if (!notice.isConnected || notice.textContent !== trouble) {
      notice.textContent = trouble;
      document.body.append(notice);
    }
  }
  setTimeout(refresh, INTERVAL_MS);
}

const asOf = () => `This is how it stood at ${updatedAt.toLocaleTimeString()}.`;

// Returns what the reader should know, if anything.
async function update(shown) {
  const answer = await fetch(location.href, { headers: { Accept: "text/html" }, signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!answer.ok && answer.status !== 404) throw new Error(answer.statusText);
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  const signedOut = isSignedIn(document) && !isSignedIn(page) && "Your token was revoked, or you signed out. Reload to sign in.";
  if (!answer.ok) return `${signedOut || "This page is gone, or no longer public."} ${asOf()}`;
  page.body.normalize();
  const fresh = page.getElementById(shown.id);
  keepingThePlace(shown, () => patch(shown, known, fresh));
  known = fresh;
  updatedAt = new Date();
  return signedOut && `${signedOut} Only what is public shows now.`;
}

// Changes no more than it must, so that selections and scrolled boxes stay.
function patch(shown, before, fresh) {
  if (before.isEqualNode(fresh)) return;
  const counts = new Set([shown, before, fresh].map((node) => node.childNodes.length));
  if (shown.nodeName !== fresh.nodeName || counts.size > 1 || shown.nodeName === "FLAME-GRAPH") {
    return shown.replaceWith(document.importNode(fresh, true));
  }
  if (shown.nodeType !== Node.ELEMENT_NODE) return splice(shown, fresh.data);
  for (const { name } of before.attributes) if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (before.getAttribute(name) !== value) shown.setAttribute(name, value);
  [...shown.childNodes].forEach((child, n) => patch(child, before.childNodes[n], fresh.childNodes[n]));
}

function splice(node, text) {
  const old = node.data;
  const shorter = Math.min(old.length, text.length);
  let start = 0;
  let end = 0;
  while (start < shorter && old[start] === text[start]) start++;
  while (start + end < shorter && old.at(-1 - end) === text.at(-1 - end)) end++;
  node.replaceData(start, old.length - start - end, text.slice(start, text.length - end));
}

function keepingThePlace(shown, change) {
  const focused = document.activeElement;
  const focusedAt = [...shown.querySelectorAll(FOCUSABLE)].indexOf(focused);
  const log = shown.querySelector("pre.log");
  const top = log?.getBoundingClientRect().top;
  const hasSelection = log && !getSelection().isCollapsed && log.contains(getSelection().anchorNode);
  const isRead = log && top < innerHeight && (scrollY > 0 || hasSelection);
  // Whoever has scrolled to its end follows it.
  const follows = log && !hasSelection && log.scrollTop + log.clientHeight >= log.scrollHeight - 2;
  change();
  if (follows) log.scrollTop = log.scrollHeight;
  // A report may appear above it.
  if (isRead && log.isConnected) scrollBy(0, log.getBoundingClientRect().top - top);
  if (!focused.isConnected) shown.querySelectorAll(FOCUSABLE)[focusedAt]?.focus({ preventScroll: true });
}

setTimeout(refresh, INTERVAL_MS);
