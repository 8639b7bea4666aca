import { join } from "node:path";
import source from "../../../embedded/save-beside-code.cjs?text";
import type { Environment } from "../../context.ts";
import { readIfPresent, writeAtomically } from "../../support/files.ts";

/** Lets a Node server save by a rename beside its code. `folder` is directly in the store. */
export function withSavingBesideCode(env: Environment, folder: string): Environment {
  const path = join(folder, "save-beside-code.cjs");
  try {
    if (readIfPresent(path)?.toString() !== source) writeAtomically(path, source);
  } catch {
    // In a read-only store there is nothing to save either.
    return env;
  }
  return { ...env, NODE_OPTIONS: `--require ${JSON.stringify(path)} ${env.NODE_OPTIONS ?? ""}`.trimEnd() };
}
