/** One warning about one harness. */
export interface Loss {
  readonly harness: string;
  readonly text: string;
}

const LEFT_OUT = /^(?<noun>not in the bundle): (?<name>\S+?):? (?:\S+: )?(?<problem>.*)$/s;
const OF_A_PART =
  /^(?<noun>skill|command|subagent|rule|workflow|output style|hook|(?:MCP |language )?server) (?<name>\S+) (?<problem>.*)$/s;
const WORDS_OF_A_KIND = 3;
const MAX_NAMED = 8;
const MAX_KINDS = 12;

/** One line for each kind of loss: the first in full, and then the other parts that it befalls. */
export function summariseLosses(losses: readonly Loss[]): string[] {
  const harnessesOf = new Map<string, string[]>();
  for (const harness of new Set(losses.map((loss) => loss.harness))) {
    const texts = new Set(losses.flatMap((loss) => (loss.harness === harness ? loss.text : [])));
    for (const line of byKind([...texts])) harnessesOf.set(line, [...(harnessesOf.get(line) ?? []), harness]);
  }
  // What the bundle lacks is no harness's doing.
  const lines = Array.from(harnessesOf, ([line, harnesses]) =>
    LEFT_OUT.test(line) ? line : `${harnesses.join(", ")}: ${line}`,
  );
  if (lines.length <= MAX_KINDS + 1) return lines;
  // What is missing matters more than what works differently.
  const isMissing = (line: string): number => Number(/not in the bundle|skipped|left out|not installed/.test(line));
  const shown = lines.toSorted((a, b) => isMissing(b) - isMissing(a)).slice(0, MAX_KINDS);
  return [...shown, `and ${lines.length - MAX_KINDS} more kinds, which \`skilloci pull --json\` lists`];
}

function byKind(texts: readonly string[]): string[] {
  const kinds = new Map<string, { first: string; names: Set<string> }>();
  for (const text of texts) {
    const { noun, name = "", problem = "" } = (LEFT_OUT.exec(text) ?? OF_A_PART.exec(text))?.groups ?? {};
    const kind = noun ? `${noun} ${wordingOf(problem, name)}` : text;
    const found = kinds.get(kind) ?? { first: text, names: new Set() };
    kinds.set(kind, found);
    found.names.add(name);
  }
  return Array.from(kinds.values(), ({ first, names }) => {
    const others = [...names].slice(1);
    const more = others.length > MAX_NAMED ? ` and ${others.length - MAX_NAMED} more` : "";
    return others.length > 0 ? `${first} (likewise ${others.slice(0, MAX_NAMED).join(", ")}${more})` : first;
  });
}

/** How a problem begins, and its reason, without the names and values in them. */
function wordingOf(problem: string, name: string): string {
  const own = name.replace(/^\w+:/, "");
  // What is left out of the bundle keeps its reason.
  const words = own === name ? WORDS_OF_A_KIND : undefined;
  const start = (clause: string): string =>
    clause
      .split(/[ ,]+/)
      .filter((word) => word !== own && /^[a-z]+$/i.test(word))
      .slice(0, words)
      .join(" ");
  return problem
    .split(": ")
    .slice(0, words && !/skipped: |^is installed without /.test(problem) ? 1 : 2)
    .map(start)
    .join(": ");
}
