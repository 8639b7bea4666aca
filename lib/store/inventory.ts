import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, type Stats, writeFileSync } from "node:fs";
import { join } from "node:path";
import { treeOf } from "../bundle/pins/match.ts";
import { sha256 } from "../support/digest.ts";
import { readIfPresent } from "../support/files.ts";
import { isData } from "./written.ts";

export interface Damage {
  /** Below the tree, with `/`. */
  readonly path: string;
  readonly problem: "missing" | "modified" | "added" | "mode";
}

interface Inspection {
  readonly damage: Damage[];
  /** What the server wrote beside its own code. */
  readonly data: string[];
  /** The files of the packages. */
  readonly listed: string[];
}

type InventoryLine = readonly [path: string, content: string, executable: boolean, changedAt: number];

const LIST = "files.json";

/** Lists what was unpacked from hash-checked packages, before any of it has been started. */
export function recordTree(folder: string): void {
  const tree = treeOf(folder);
  const entries = [...walk(tree)].map(
    ([path, stats]): InventoryLine => [path, contentOf(join(tree, path), stats), isExecutable(stats), stats.ctimeMs],
  );
  writeFileSync(join(folder, LIST), JSON.stringify(entries));
}

/** `quick` skips reading a file whose inode has not changed since it was listed. */
export function inspectTree(folder: string, depth: "quick" | "full"): Inspection {
  const tree = treeOf(folder);
  const entries = readList(folder);
  const found = existsSync(tree) ? new Map(walk(tree)) : new Map<string, Stats>();
  const listed = new Set(entries?.map(([path]) => path));
  const damage: Damage[] = entries && found.size > 0 ? [] : [{ path: "", problem: "missing" }];
  const whole = damage.length === 0;
  for (const [path, content, executable, changedAt] of whole ? (entries ?? []) : []) {
    const [file, stats] = [join(tree, path), found.get(path)];
    found.delete(path);
    // A Python environment links to an interpreter that may since have been uninstalled.
    if (!stats || (stats.isSymbolicLink() && !existsSync(file))) damage.push({ path, problem: "missing" });
    else if (depth === "quick" && stats.ctimeMs === changedAt) continue;
    else if (contentOf(file, stats) !== content) damage.push({ path, problem: "modified" });
    else if (isExecutable(stats) !== executable) damage.push({ path, problem: "mode" });
  }
  const data: string[] = [];
  for (const [path, stats] of found) {
    if (isData(path, stats, (other) => listed.has(other))) data.push(path);
    else if (whole) damage.push({ path, problem: "added" });
  }
  return { damage, data, listed: [...listed] };
}

function readList(folder: string): InventoryLine[] | undefined {
  const bytes = readIfPresent(join(folder, LIST));
  try {
    const entries: unknown = JSON.parse(String(bytes));
    return Array.isArray(entries) && entries.every(Array.isArray) ? (entries as unknown as InventoryLine[]) : undefined;
  } catch {
    return undefined;
  }
}

function* walk(tree: string, prefix = ""): Generator<[string, Stats]> {
  for (const entry of readdirSync(join(tree, prefix), { withFileTypes: true })) {
    const path = prefix + entry.name;
    if (entry.isDirectory()) yield* walk(tree, `${path}/`);
    else yield [path, lstatSync(join(tree, path))];
  }
}

function contentOf(file: string, stats: Stats): string {
  if (stats.isSymbolicLink()) return `link:${readlinkSync(file)}`;
  return stats.isFile() ? sha256(readFileSync(file)) : "special";
}

function isExecutable(stats: Stats): boolean {
  return stats.isFile() && (stats.mode & 0o100) !== 0;
}
