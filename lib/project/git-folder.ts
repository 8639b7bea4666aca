import { existsSync, statSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { realPathOf } from "../install/boundary.ts";
import { readIfPresent } from "../support/files.ts";

/** The git working tree that holds a folder. It is read from git's files, so that no git has to start. */
export interface WorkingTree {
  readonly top: string;
  /** This working tree's own git folder. */
  readonly gitFolder: string;
  /** The git folder that all the clone's working trees share. */
  readonly commonFolder: string;
  /** git's list of files to ignore in this clone alone. */
  readonly excludeFile: string;
}

export function findWorkingTree(folder: string): WorkingTree | undefined {
  const marker = join(folder, ".git");
  const stats = statSync(marker, { throwIfNoEntry: false });
  if (!stats) return dirname(folder) === folder ? undefined : findWorkingTree(dirname(folder));
  const gitFolder = stats.isDirectory() ? realPathOf(marker) : pointedAt(marker, "gitdir: ");
  if (!gitFolder || !existsSync(join(gitFolder, "HEAD"))) return undefined;
  const commonFolder = pointedAt(join(gitFolder, "commondir"), "") ?? gitFolder;
  return { top: folder, gitFolder, commonFolder, excludeFile: realPathOf(join(commonFolder, "info", "exclude")) };
}

/** The line of an ignore file in `folder` that matches this one path. */
export function ignorePattern(folder: string, path: string): string {
  const literal = relative(folder, path)
    .replaceAll(sep, "/")
    .replace(/[\\[\]*?]/g, "\\$&");
  return `/${literal.replace(/[\r\n]/g, "?").replace(/ $/, "[ ]")}`;
}

function pointedAt(file: string, prefix: string): string | undefined {
  const text = readIfPresent(file)?.toString().trim();
  return text?.startsWith(prefix) ? realPathOf(resolve(dirname(file), text.slice(prefix.length))) : undefined;
}
