// A power cut can leave a file empty, and an empty script ends with 0, which allows.
// Read at hook calls, so it imports nothing heavy.
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../context.ts";
import { codeFolder } from "./runtime.ts";

/** The least size of each file that a bundle's guards run or read, by its path in the bundle. */
export type GuardFiles = Readonly<Record<string, number>>;

export function guardFilesPath({ dirs }: Context, codeId: string): string {
  return join(dirs.store, "adapters", `guards-${codeId}.json`);
}

/** The first of those files that is missing or cut short. A linked working tree has no list. */
export function damagedGuardFile(context: Context, codeId: string): string | undefined {
  const list = guardFilesPath(context, codeId);
  if (!existsSync(list)) return undefined;
  const tree = join(codeFolder(context, codeId), "tree");
  const files = Object.entries(JSON.parse(readFileSync(list, "utf8")) as GuardFiles);
  return files.find(([path, least]) => (statSync(join(tree, path), { throwIfNoEntry: false })?.size ?? 0) < least)?.[0];
}
