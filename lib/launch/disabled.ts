import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../context.ts";
import { findInstall } from "./caller.ts";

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

/** The positions of the hooks that are off for this call. None, if the records cannot be read. */
export function disabledHooks(codeId: string, scope: string, context: Context): readonly number[] {
  const recordsFolder = disabledHooksFolder(context, codeId);
  if (!existsSync(recordsFolder)) return [];
  try {
    const records = readdirSync(recordsFolder).map(
      (name) => JSON.parse(readFileSync(join(recordsFolder, name), "utf8")) as DisabledHooks,
    );
    const folder = findInstall(codeId, scope, context)?.folder;
    return records.find((record) => record.folder === folder)?.hooks ?? [];
  } catch {
    return [];
  }
}
