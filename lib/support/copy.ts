import { chmodSync, cpSync, lstatSync, mkdirSync, readdirSync, readlinkSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { flush } from "./files.ts";

/**
 * Keeps links, modes and files' times, and replaces no file.
 * A recursive `cpSync` will not do: from Node 22 it opens up private folders and refuses a broken link.
 */
export function copyExactly(from: string, to: string): void {
  const stats = lstatSync(from);
  mkdirSync(dirname(to), { recursive: true });
  if (stats.isSymbolicLink()) symlinkSync(readlinkSync(from), to);
  else if (stats.isDirectory()) {
    mkdirSync(to, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(from)) copyExactly(join(from, name), join(to, name));
    chmodSync(to, stats.mode & 0o7777);
  } else cpSync(from, to, { preserveTimestamps: true, force: false, errorOnExist: true });
  // The original is about to be deleted.
  if (!stats.isSymbolicLink()) flush(to);
}
