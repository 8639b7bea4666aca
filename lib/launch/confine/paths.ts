// Path tests for absolute, normalised Linux paths. They run a few hundred times at each hook call, so they are plain.
import { lstatSync, readdirSync, readFileSync, realpathSync, type Stats, statSync } from "node:fs";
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

/** Each answer is a string, which is empty where there is none. */
const QUESTIONS = {
  kind(path: string) {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    return stats ? (stats.isSymbolicLink() ? "link" : "other") : "";
  },
  real: (path: string) => realpathSync.native(path),
  names: (path: string) => readdirSync(path).join("/"),
  version(path: string) {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : "";
  },
};
type DiskQuery = keyof typeof QUESTIONS;

/** What the disk answered, by question and path. */
export type Findings = Record<DiskQuery, Record<string, string>>;

let noted: Findings | undefined;

/** Notes all that `work` asks of the disk through this file, and asks each thing once. */
export function withFindings<Value>(work: () => Value): { value: Value; findings: Findings } {
  const findings = { kind: {}, real: {}, names: {}, version: {} };
  noted = findings;
  try {
    return { value: work(), findings };
  } finally {
    noted = undefined;
  }
}

export function stillHold(findings: Findings): boolean {
  for (const question of Object.keys(QUESTIONS) as DiskQuery[])
    for (const path in findings[question]) if (ask(question, path) !== findings[question][path]) return false;
  return true;
}

function ask(question: DiskQuery, path: string): string {
  let answer = noted?.[question][path];
  try {
    answer ??= QUESTIONS[question](path);
  } catch {
    answer = "";
  }
  if (noted) noted[question][path] = answer;
  return answer;
}

/** `link`, `other`, or empty for a path that is missing. */
export function kindOf(path: string): string {
  // What a missing folder would hold needs no finding of its own.
  return noted && path !== "/" && !kindOf(dirname(path)) ? "" : ask("kind", path);
}

export function namesIn(folder: string): string[] {
  return ask("names", folder).match(/[^/]+/g) ?? [];
}

/** Empty where it cannot be read. The text is no finding, since it may hold a login. */
export function textOf(file: string): string {
  try {
    return ask("version", file) && readFileSync(file, "utf8");
  } catch {
    return "";
  }
}

/** With the links resolved in as much of it as exists. */
export function real(path: string): string {
  const resolved = kindOf(path) && ask("real", path);
  return resolved || (path === dirname(path) ? path : join(real(dirname(path)), basename(path)));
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
