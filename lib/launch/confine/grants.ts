import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Access } from "../../bundle/access.ts";
import type { Context } from "../../context.ts";
import { shownSecretsPath } from "../../store/runtime.ts";

/** What one user added with `skilloci allow`. */
export interface Grant extends Access {
  readonly unconfined?: true;
}

/** By part. */
export type Grants = Readonly<Record<string, Grant>>;

/** `key` is the bundle's, so a grant outlasts an update, and never reaches another repository's bundle. */
export function grantsPath(key: string, { dirs }: Context): string {
  return join(dirs.config, "grants", `${key}.json`);
}

export function readGrants(key: string, context: Context): Grants {
  return readTable(grantsPath(key, context));
}

export function shownSecrets(codeId: string, context: Context): Readonly<Record<string, readonly string[]>> {
  return readTable(shownSecretsPath(codeId, context));
}

/** A file that is missing or damaged grants nothing. */
function readTable<Value>(file: string): Record<string, Value> {
  try {
    return { ...JSON.parse(readFileSync(file, "utf8")) };
  } catch {
    return {};
  }
}
