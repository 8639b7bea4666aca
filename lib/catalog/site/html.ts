/** Markup. Anything else that is put into a template is escaped. */
export class Html {
  constructor(readonly source: string) {}
}

type Fragment = Html | string | number | false | undefined | readonly Fragment[];

// Marks that reorder text could make a command read as another.
const REORDERING = /[\u202a-\u202e\u2066-\u2069]/g;

export function html(literals: TemplateStringsArray, ...fragments: readonly Fragment[]): Html {
  return new Html(literals.map((literal, position) => literal + sourceOf(fragments[position])).join(""));
}

function sourceOf(fragment: Fragment): string {
  if (fragment instanceof Html) return fragment.source;
  if (fragment === undefined || fragment === false) return "";
  if (typeof fragment === "object") return fragment.map(sourceOf).join("");
  return String(fragment)
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)
    .replace(REORDERING, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
}

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
}
