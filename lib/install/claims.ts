import type { ConfigEntry, Desired, DesiredEntry, DesiredFolder } from "./desired.ts";

/** What we wrote for one bundle, and so may replace or remove. Paths are absolute. */
export interface Claims {
  /** Each folder's files with their hashes, or the target of the link that stands there. */
  readonly folders: ReadonlyMap<string, Readonly<Record<string, string>> | string>;
  readonly files: ReadonlyMap<string, string>;
  readonly entries: readonly DesiredEntry[];
}

export const NOTHING: Desired = { folders: [], files: [], entries: [] };

/** The copies of one skill share their files, and so can share their claim. */
const knownHashes = new WeakMap<DesiredFolder["files"], Record<string, string>>();

export function claimsOf({ folders, files, entries }: Desired): Claims {
  return {
    folders: new Map(folders.map(({ path, files, linkTo }) => [path, linkTo ?? hashesOf(files)])),
    files: new Map(files.map(({ path, sha256 }) => [path, sha256])),
    entries,
  };
}

function hashesOf(files: DesiredFolder["files"]): Record<string, string> {
  const hashes = knownHashes.get(files) ?? Object.fromEntries(Array.from(files, ([name, file]) => [name, file.sha256]));
  knownHashes.set(files, hashes);
  return hashes;
}

/** Equal for two entries that cannot both be in one file. */
export function slotOf(entry: ConfigEntry): string {
  if (!("at" in entry)) return entry.id;
  return JSON.stringify(entry.kind === "key" ? entry.at : [entry.at, entry.value]);
}

export function labelOf(entry: ConfigEntry): string {
  return "at" in entry ? entry.at.join(".") : `block ${entry.id}`;
}

/** Where both want one place, the first wins. */
export function unionOf(first: Desired, second: Desired): Desired {
  const merge = <Item>(a: readonly Item[], b: readonly Item[], keyOf: (item: Item) => string): Item[] => {
    const taken = new Set(a.map(keyOf));
    return [...a, ...b.filter((item) => !taken.has(keyOf(item)))];
  };
  return {
    folders: merge(first.folders, second.folders, ({ path }) => path),
    files: merge(first.files, second.files, ({ path }) => path),
    entries: merge(first.entries, second.entries, (entry) => `${entry.file}\0${slotOf(entry)}`),
  };
}
