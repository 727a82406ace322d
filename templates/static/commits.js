// Suggests commits from all of history while a base or a head is typed.
const suggestions = document.getElementById("commits");
let searching = new AbortController();

async function suggest({ target }) {
  searching.abort();
  searching = new AbortController();
  const typed = target.value.trim();
  try {
    const address = `${suggestions.dataset.search}?q=${encodeURIComponent(typed)}`;
    const { items } = await (await fetch(address, { signal: searching.signal })).json();
    suggestions.replaceChildren(...items.map(({ sha, title, committed_at }) => {
      const label = `${title} · ${committed_at.slice(0, 10)}`;
      // The browser hides an option that lacks what was typed, as one found by its tag does.
      const isHidden = !`${sha} ${label}`.toLowerCase().includes(typed.toLowerCase());
      return new Option(isHidden ? `${label} (${typed})` : label, sha.slice(0, 12));
    }));
  } catch {
    // The form works without suggestions.
  }
}

for (const input of document.querySelectorAll('input[list="commits"]')) input.addEventListener("input", suggest);
