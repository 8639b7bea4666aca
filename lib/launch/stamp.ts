import { readFileSync, realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Context } from "../context.ts";
import { findRoot, LOCKFILE_NAME } from "../store/project-root.ts";
import { BUILD_ID } from "../support/build.ts";
import { isPolicyCurrent, type PolicyMark } from "../trust/policy/mark.ts";

/** What a workspace looked like when it last matched its lockfile. It only ever saves work. */
export interface Stamp {
  /** Another build may write the same lockfile differently. */
  readonly build: string;
  readonly folder: string;
  readonly lockfile: string;
  /** Those installed for, and those that were dropped on purpose. */
  readonly harnesses: readonly string[];
  readonly policy: PolicyMark;
  /** Each path that the install depends on, with its `stateOf`. */
  readonly watched: Readonly<Record<string, string>>;
}

/** Whether `pull --auto` has nothing to do. It runs after every checkout, so this file imports nothing heavy. */
export function isSettled(
  scope: { readonly project?: string; readonly global?: boolean; readonly harnesses?: readonly string[] },
  context: Context,
): boolean {
  try {
    const start = realpathSync.native(scope.global ? context.dirs.config : resolve(context.cwd, scope.project ?? "."));
    const folder = scope.global || scope.project !== undefined ? start : findRoot(start);
    const stamp = JSON.parse(readFileSync(stampPath(context, folder), "utf8")) as Stamp;
    return (
      stamp.build === BUILD_ID &&
      stamp.folder === folder &&
      (scope.harnesses ?? []).every((harness) => stamp.harnesses.includes(harness)) &&
      isPolicyCurrent(stamp.policy, context) &&
      stamp.lockfile === readFileSync(join(folder, LOCKFILE_NAME), "utf8") &&
      Object.entries(stamp.watched).every(([path, state]) => stateOf(path) === state)
    );
  } catch {
    return false;
  }
}

export function stampPath(context: Context, folder: string): string {
  // Two folders may share a name here; the stamp says which it is for.
  return join(context.dirs.store, "settled", `${folder.replace(/\W/g, "_").slice(-200)}.json`);
}

export function stateOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}` : "absent";
}
