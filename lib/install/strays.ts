import type { Json } from "../support/json.ts";
import type { ConfigEntry, DataEntry } from "./desired.ts";
import { isList, samePath, sameValue, valueAt } from "./editors/document.ts";
import { listKeys, readData } from "./editors/edit.ts";
import { callsRouter, launchIdOf } from "./launcher-call.ts";

export interface BundleEntry {
  readonly bundle: string;
  readonly entry: ConfigEntry;
}

/** A place in a config file where entries of ours may stand that no receipt here names, since git brought them. */
export interface Search {
  readonly file: string;
  readonly format: "json" | "toml" | "markdown";
  readonly at: readonly string[];
  /**
   * The bundle that left behind an entry with this launch id, or a block with this name. Undefined if it may still be
   * needed.
   */
  leftoverOf(id: string, isText?: boolean): string | undefined;
}

export interface Stray extends BundleEntry {
  /** Whether taking it out would lose something that the user wrote. */
  readonly edited: boolean;
}

/** Entries that call the launcher, and marked blocks, that are neither wanted nor owned as they stand. */
export function findStrays(
  bytes: Buffer | undefined,
  path: string,
  searches: readonly Search[],
  known: readonly BundleEntry[],
  owned: readonly BundleEntry[],
): Stray[] {
  if (!bytes?.includes("skilloci")) return [];
  const blocks = searches.find(({ format }) => format === "markdown");
  if (blocks) {
    return listKeys(bytes, "markdown", [], path).flatMap((id) => {
      const bundle = known.some(({ entry }) => "id" in entry && entry.id === id) ? undefined : blocks.leftoverOf(id);
      return bundle ? [{ bundle, entry: { format: "markdown", id, text: "" }, edited: false }] : [];
    });
  }

  const [first] = searches;
  if (!first || first.format === "markdown") return [];
  const { format } = first;
  const strays: Stray[] = [];
  for (const { at, leftoverOf } of searches) {
    for (const entry of entriesAt(readData(bytes, format, path, at), at, format)) {
      const id = launchIdOf(entry.value);
      if (!id || [...known, ...strays].some((other) => isSameEntry(other.entry, entry))) continue;
      // A list item has no key, so an edited hook is known only by the code that it starts.
      const original = owned.find((claim) => "at" in claim.entry && launchIdOf(claim.entry.value) === id);
      const bundle = original?.bundle ?? leftoverOf(id, callsRouter(entry.value));
      if (bundle) strays.push({ bundle, entry, edited: original !== undefined || sharesGroup(entry.value) });
    }
  }
  return strays;
}

/** By value, whatever the order of its keys. */
export function isSameEntry(a: ConfigEntry, b: ConfigEntry): boolean {
  return "at" in a && "at" in b && a.kind === b.kind && samePath(a.at, b.at) && sameValue(a.value, b.value);
}

/** One list, a list for each event, or a table of servers. */
function entriesAt(value: Json | undefined, at: readonly string[], format: DataEntry["format"]): DataEntry[] {
  if (isList(value)) return value.map((item) => ({ format, kind: "item", at, value: item }));
  return Object.entries(typeof value === "object" ? (value ?? {}) : {}).flatMap(([key, member]) =>
    isList(member)
      ? entriesAt(member, [...at, key], format)
      : [{ format, kind: "key", at: [...at, key], value: member }],
  );
}

/** Someone put a handler of their own into the group that holds ours. */
function sharesGroup(value: Json): boolean {
  const handlers = valueAt(value, ["hooks"]);
  return isList(handlers) && handlers.some((handler) => !launchIdOf(handler));
}
