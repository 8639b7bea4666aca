import { statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Context } from "../context.ts";
import { hasCode, SkillociError } from "../errors.ts";
import { findWorkingTree, ignorePattern } from "../git/worktree.ts";
import { editEntries } from "../install/editors/edit.ts";
import { readIfPresent, realPathOf, writeAtomically } from "../support/files.ts";
import { isIgnored } from "./git.ts";

/** Lists a private key in its clone's `info/exclude`. Gives whether git now ignores it; false outside a repository. */
export function ignoreKey(keyFile: string, isEncrypted: boolean, context: Context): boolean {
  const file = join(realPathOf(dirname(keyFile)), basename(keyFile));
  const tree = findWorkingTree(dirname(file));
  if (!tree) return false;
  const exclude = realPathOf(tree.excludeFile);
  const pattern = ignorePattern(tree.top, file);
  const add = [{ format: "gitignore", id: `key:${pattern}`, text: pattern }] as const;
  const { bytes = "" } = editEntries({ bytes: readIfPresent(exclude), trace: undefined }, { remove: [], add }, exclude);
  writeAtomically(exclude, bytes, statSync(exclude, { throwIfNoEntry: false })?.mode);
  try {
    if (isIgnored(tree.top, file, context)) return true;
  } catch (error) {
    // With no git to ask, the line that was just written has to do.
    if (hasCode(error, "program-failed")) return true;
    throw error;
  }
  const message = `git would commit ${keyFile}: it is tracked, or a .gitignore lets it in`;
  const hint = "Choose an --output outside the repository, or give the key a password.";
  if (!isEncrypted) throw new SkillociError("conflict", message, { hint });
  context.warn(`${message}. Only its password protects it.`);
  return false;
}
