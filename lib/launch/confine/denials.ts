import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Context } from "../../context.ts";
import { sandboxFolder } from "./program.ts";

/** Something that a part tried, and the sandbox or the relay refused. */
export interface Denial {
  readonly part: string;
  /** `other` is what no grant short of `--unconfined` allows. The last three are the relay's, and no grant allows them. */
  readonly kind: "read" | "write" | "host" | "other" | "tool" | "excluded" | "line";
  /** A path, `HOST:PORT`, or for the other kinds what it tried. Empty for a host whose name is not known. */
  readonly target: string;
  /** The path to grant, where that is not the target. */
  readonly grant?: string;
  readonly at: number;
}

const MAX_FOR_PART = 50;
const KEPT_MS = 14 * 24 * 60 * 60_000;

function denialsPath(key: string, context: Context): string {
  return join(sandboxFolder(context), "denials", `${key}.jsonl`);
}

/** Those of the last two weeks. */
export function readDenials(key: string, context: Context): Denial[] {
  const parsed = <Item>(parse: () => Item[]): Item[] => {
    try {
      return parse();
    } catch {
      return [];
    }
  };
  const all = parsed(() => readFileSync(denialsPath(key, context), "utf8").split("\n"))
    .flatMap((line) => parsed(() => [JSON.parse(line) as Denial]))
    .filter((denial) => denial?.at > Date.now() - KEPT_MS);
  return [...new Map(all.map((denial) => [idOf(denial), denial])).values()];
}

/** Says whether it is news. A line is appended, since a harness starts several launchers at once. */
function recordDenial(key: string, denial: Denial, context: Context): boolean {
  const known = readDenials(key, context).filter(({ part }) => part === denial.part);
  const alike = known.filter(({ kind }) => kind === denial.kind);
  if (alike.length >= MAX_FOR_PART || alike.some((one) => idOf(one) === idOf(denial))) return false;
  try {
    mkdirSync(dirname(denialsPath(key, context)), { recursive: true });
    appendFileSync(denialsPath(key, context), `${JSON.stringify(denial)}\n`);
  } catch {
    // With a read-only home, it is only reported.
  }
  return true;
}

/** Tells the user of each refusal once. Without a `key`, nothing is kept for `doctor`. */
export function recorder(
  { bundle, part, key }: { readonly bundle: string; readonly part: string; readonly key?: string },
  context: Context,
): (refusal: Omit<Denial, "part" | "at">) => void {
  const seen = new Set<string>();
  return (refusal) => {
    const denial = { part, ...refusal, at: Date.now() };
    const what = describeDenial(denial);
    if (seen.size >= 200 || seen.has(what)) return;
    seen.add(what);
    const isNews = !key || recordDenial(key, denial, context);
    const next = key && !isRelayed(denial) ? ". `skilloci doctor` shows how to allow it." : "";
    if (isNews || isRelayed(denial)) context.warn(`${part} of ${bundle} may not ${what}${next}`);
  };
}

export function isRelayed({ kind }: Denial): boolean {
  return kind === "tool" || kind === "excluded" || kind === "line";
}

export function forgetDenials(key: string, isSettled: (denial: Denial) => boolean, context: Context): void {
  const all = readDenials(key, context);
  const lines = all.filter((denial) => !isSettled(denial)).map((denial) => `${JSON.stringify(denial)}\n`);
  if (lines.length < all.length) writeFileSync(denialsPath(key, context), lines.join(""));
}

export function describeDenial({ kind, target }: Denial): string {
  if (kind === "host") return target ? `connect to ${target}` : "look up a host without the proxy";
  return kind === "read" || kind === "write" ? `${kind} ${target}` : target;
}

function idOf({ part, kind, target }: Denial): string {
  return `${part} ${kind} ${target}`;
}
