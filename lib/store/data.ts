// Earlier releases kept a bundle's data under its name alone, so bundles of one name shared a folder.
import { chmodSync, existsSync, lstatSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Context } from "../context.ts";
import { backUp } from "../install/backup.ts";
import { copyExactly } from "../support/copy.ts";
import { move, removeTree } from "../support/files.ts";
import { recordOf } from "../support/validate.ts";
import { bundleKey, linkKey } from "./key.ts";
import { LOCKFILE_NAME } from "./project-root.ts";
import { listProjects } from "./projects.ts";
import { readRecord } from "./records.ts";
import { dataFolder } from "./runtime.ts";

const lockedSchema = v.object({
  bundles: recordOf(v.string(), v.object({ name: v.optional(v.string()), repository: v.string() })),
});

interface Migration {
  /** The signed name. */
  readonly name: string;
  readonly key: string;
  readonly projectFolder: string;
  /** Whether an earlier release installed it in that project. */
  readonly wasInstalled: boolean;
}

/** Moves that folder to the one for `key`. Where another repository's bundle still uses it, each gets a copy. */
export function migrateData({ name, key, projectFolder, wasInstalled }: Migration, context: Context): void {
  const [old, folder] = [dataFolder(context, name), dataFolder(context, key)];
  const stats = lstatSync(old, { throwIfNoEntry: false });
  if (!stats) return;
  const others = usersOf(name, context).filter((user) => user.folder !== projectFolder);
  const isShared = others.some((user) => user.key !== key);
  // The data is another bundle's, and this one is new here.
  if (isShared && !wasInstalled) return;
  chmodSync(context.dirs.data, 0o700);
  if (existsSync(folder) && stats.isSymbolicLink()) {
    if (others.length === 0) rmSync(old);
    return;
  }
  if (existsSync(folder) || isShared) {
    const hasClash = merge(old, folder);
    if (isShared) return;
    if (hasClash) backUp(context, old, old);
    removeTree(old);
  } else move(old, folder);
  if (existsSync(folder)) chmodSync(folder, 0o700);
  // Projects that have not been pulled since go on using the same data.
  if (others.length > 0) symlinkSync(folder, old, "junction");
}

/** The installs of an earlier release that have this name, with the key that each will get. */
function usersOf(name: string, context: Context): { folder: string; key: string }[] {
  return listProjects(context).flatMap(({ folder, bundles }) =>
    [...bundles].flatMap(([lockedAs, { key, linkedRoot }]) => {
      if (key) return [];
      if (linkedRoot) return lockedAs === name ? [{ folder, key: linkKey(name, linkedRoot) }] : [];
      const locked = readRecord(join(folder, LOCKFILE_NAME), lockedSchema)?.bundles[lockedAs];
      if (!locked || (locked.name ?? lockedAs) !== name) return [];
      return [{ folder, key: bundleKey(name, locked.repository, folder) }];
    }),
  );
}

/** Copies what `to` lacks, and says whether it held any of the names already. */
function merge(from: string, to: string): boolean {
  mkdirSync(to, { recursive: true, mode: 0o700 });
  const names = readdirSync(from);
  const lacking = names.filter((name) => !lstatSync(join(to, name), { throwIfNoEntry: false }));
  for (const name of lacking) copyExactly(join(from, name), join(to, name));
  return lacking.length < names.length;
}
