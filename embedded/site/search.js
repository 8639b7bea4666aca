import { bundleRankerOf } from "../../lib/search/bundles.ts";

const MATCHES_SHOWN = 3;

/** Filters and sorts the cards of `list` at each keystroke, with the ranking of `skilloci search`. */
export function startSearch(input, list, status) {
  const bundles = [...list.children].map((card) => ({ ...JSON.parse(card.dataset.bundle), card }));
  let find;
  const prepare = () => {
    find ??= bundleRankerOf(bundles);
    return find;
  };

  function show() {
    const query = input.value.trim();
    const hits = query ? prepare()(query, { typing: true }) : bundles.map((bundle) => ({ bundle, parts: [] }));
    for (const { bundle, parts } of hits) {
      bundle.card.querySelector(".matches").replaceChildren(...parts.slice(0, MATCHES_SHOWN).map(matchItem));
      bundle.card.querySelector("a").search = searchFor(query);
    }
    list.replaceChildren(...hits.map(({ bundle }) => bundle.card));
    status.textContent = query ? describeHits(hits.length) : "";
  }

  input.closest("search").hidden = false;
  input.addEventListener("focus", () => setTimeout(prepare));
  input.addEventListener("input", () => {
    show();
    remember(input.value);
  });
  input.addEventListener("keydown", ({ key, isComposing }) => {
    if (key !== "Enter" || isComposing || !input.value) return;
    list.querySelector("a")?.click();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === input) return;
    event.preventDefault();
    input.focus();
  });
  input.value = new URLSearchParams(location.search).get("q") ?? "";
  if (input.value) show();
}

/** On the other pages, links hand the search on, so that "All bundles" returns to it. */
export function carrySearch() {
  for (const link of document.querySelectorAll("main a[href]")) {
    if (!/^(#|\w+:)/.test(link.getAttribute("href"))) link.search = location.search;
  }
}

/** In the address, so that a search can be linked to, and outlasts a reload and the back button. */
function remember(query) {
  history.replaceState(null, "", searchFor(query) || location.pathname);
}

function searchFor(query) {
  return query ? `?${new URLSearchParams({ q: query })}` : "";
}

function describeHits(amount) {
  if (amount === 0) return "No bundle matches. Try other words.";
  return amount === 1 ? "1 bundle matches" : `${amount} bundles match`;
}

function matchItem({ kind, name, description = "" }) {
  const [item, title] = [document.createElement("li"), document.createElement("b")];
  title.textContent = name;
  item.append(`${kind} `, title, ` ${description}`);
  return item;
}
