import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../context.ts";
import { findRoot } from "../store/project-root.ts";

/** Hooks that one person switched off. The launcher skips them, so that no config file, which may be committed, changes. */
export interface DisabledHooks {
  /** Holds the lockfile. */
  readonly folder: string;
  readonly scope: string;
  /** Positions among the bundle's hooks. */
  readonly hooks: readonly number[];
}

/** Holds one `DisabledHooks` for each workspace that has any. */
export function disabledHooksFolder(context: Context, codeId: string): string {
  return join(context.dirs.store, "disabled", codeId);
}

/** In any doubt a hook runs. */
export function disabledHooks(codeId: string, scope: string, context: Context): readonly number[] {
  const shelf = disabledHooksFolder(context, codeId);
  if (!existsSync(shelf)) return [];
  try {
    const records = readdirSync(shelf).map(
      (name) => JSON.parse(readFileSync(join(shelf, name), "utf8")) as DisabledHooks,
    );
    const isHere = ({ folder }: DisabledHooks): boolean => scope === "user" || folder === findRoot(context.cwd);
    return records.find((record) => record.scope === scope && isHere(record))?.hooks ?? [];
  } catch {
    return [];
  }
}
