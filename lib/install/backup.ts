import { mkdirSync, mkdtempSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Context } from "../context.ts";
import { copyExactly } from "../support/copy.ts";
import { flush, writeAtomically } from "../support/files.ts";

export interface Backup {
  /** Where it stood. */
  readonly path: string;
  readonly backup: string;
}

/**
 * Copies `from`, which stood at `path`, into a new folder that only this user can open. Nothing prunes these.
 * `only` limits it to some paths inside `from`.
 */
export function backUp(context: Context, from: string, path: string, only: readonly string[] = [""]): Backup {
  mkdirSync(context.dirs.backups, { recursive: true, mode: 0o700 });
  const time = new Date().toISOString().slice(0, 19).replaceAll(":", "");
  const folder = mkdtempSync(join(context.dirs.backups, `${time}-`));
  const backup = join(folder, "content", basename(path));
  writeAtomically(join(folder, "origin.txt"), `${path}\n`);
  for (const name of only) copyExactly(join(from, name), join(backup, name));
  for (const made of [dirname(backup), folder, context.dirs.backups]) flush(made);
  context.warn(`${path} was backed up to ${backup}`);
  return { path, backup };
}
