import { createHash } from "node:crypto";
import { closeSync, lstatSync, openSync, readdirSync, readSync, type Stats } from "node:fs";
import { sep } from "node:path";
import { sha256 } from "../support/digest.ts";

export interface ObservedFile {
  readonly path: string;
  readonly stats: Stats;
}

/** What stands at a path. Links are never followed. */
export interface Observation {
  readonly kind: "absent" | "folder" | "file" | "link";
  /** All but folders, by path inside the folder. A file or link at the path itself has the name "". */
  readonly items: ReadonlyMap<string, ObservedFile>;
}

const DEBRIS = /(^|\/)(__pycache__\/[^/]+\.pyc|\.DS_Store|Thumbs\.db|desktop\.ini)$/;
const buffer = Buffer.allocUnsafeSlow(1024 * 1024);

/** Files that appear when a skill is run or its folder is opened. They are not the user's edits. */
export function isDebris(name: string): boolean {
  return DEBRIS.test(name);
}

export function observe(path: string): Observation {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  const items = new Map<string, ObservedFile>();
  if (!stats) return { kind: "absent", items };
  if (!stats.isDirectory())
    return { kind: stats.isSymbolicLink() ? "link" : "file", items: items.set("", { path, stats }) };
  const walk = (folder: string, prefix: string): void => {
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      const child = folder + sep + entry.name;
      if (entry.isDirectory()) walk(child, `${prefix}${entry.name}/`);
      else items.set(prefix + entry.name, { path: child, stats: lstatSync(child) });
    }
  };
  walk(path, "");
  return { kind: "folder", items };
}

/** Changes with any edit, and not with a rename of the whole. */
export function fingerprintOf({ kind, items }: Observation): string {
  const lines = Array.from(items, ([name, { stats }]) =>
    isDebris(name) ? "" : `${name}\0${stats.size}:${stats.mtimeMs}:${stats.ino}\0`,
  );
  return kind === "absent" ? kind : sha256(kind + lines.sort().join(""));
}

/** Undefined for anything but a regular file. */
export function hashOf({ path, stats }: ObservedFile): string | undefined {
  if (!stats.isFile()) return undefined;
  const descriptor = openSync(path, "r");
  try {
    let length = readSync(descriptor, buffer);
    if (length === stats.size && length < buffer.length) return sha256(buffer.subarray(0, length));
    const hash = createHash("sha256");
    for (; length > 0; length = readSync(descriptor, buffer)) hash.update(buffer.subarray(0, length));
    return hash.digest("hex");
  } finally {
    closeSync(descriptor);
  }
}
