// Path tests for absolute, normalised Linux paths. They run a few hundred times at each hook call, so they are plain.
import { lstatSync, readdirSync, realpathSync, type Stats } from "node:fs";
import { basename, dirname, join } from "node:path";

export function isUnder(path: string, folder: string): boolean {
  return path.startsWith(folder) && (path.length === folder.length || path[folder.length] === "/" || folder === "/");
}

export function isUnderAny(path: string, folders: readonly string[]): boolean {
  return folders.some((folder) => isUnder(path, folder));
}

export function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** With the links resolved in as much of it as exists. */
export function real(path: string): string {
  try {
    if (statOf(path)) return realpathSync.native(path);
  } catch {}
  return path === dirname(path) ? path : join(real(dirname(path)), basename(path));
}

/** `below("/a", "b c/d")` is `/a/b` and `/a/c/d`. */
export function below(folder: string, names: string): string[] {
  return names.match(/\S+/g)?.map((name) => `${folder === "/" ? "" : folder}/${name}`) ?? [];
}

/** All that a folder holds now, but for `kept` and the folders on the way to it. */
export function allBut(folder: string, kept: readonly string[]): string[] {
  if (kept.includes(folder)) return [];
  if (!kept.some((path) => isUnder(path, folder))) return [folder];
  return namesIn(folder).flatMap((name) => allBut(`${folder}/${name}`, kept));
}
