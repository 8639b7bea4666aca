import { resolve } from "node:path";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { askGit, isWorkingTreeTop } from "../git/worktree.ts";
import { realPathOf } from "../support/files.ts";

/** The tops of the clone's working trees that are on this disk. */
export function listWorkingTrees(top: string, context: Context): string[] {
  const listed = ask(top, ["worktree", "list", "--porcelain"], context).match(/(?<=^worktree ).*/gm) ?? [];
  return [...new Set([top, ...listed.filter(isWorkingTreeTop).map(realPathOf)])];
}

/** Where git looks for this working tree's hooks, which `core.hooksPath` can change. */
export function hooksFolderOf(top: string, context: Context): string {
  return resolve(top, ask(top, ["rev-parse", "--git-path", "hooks"], context).trimEnd());
}

export function isTracked(top: string, file: string, context: Context): boolean {
  return ask(top, ["--literal-pathspecs", "ls-files", "--", file], context) !== "";
}

export function isIgnored(top: string, file: string, context: Context): boolean {
  return ask(top, ["check-ignore", "--", file], context) !== "";
}

/** Exit code 1 is git's "no". */
function ask(cwd: string, args: readonly string[], context: Context): string {
  const { status, stdout, stderr, error } = askGit(cwd, args, context);
  if (status === 0 || status === 1) return stdout;
  throw new SkillociError("program-failed", error ? "git could not be started" : `git cannot read ${cwd}`, {
    details: error ? [error.message] : stderr.trim().split("\n"),
    hint: `Make \`git status\` work in ${cwd}, then run the command again.`,
  });
}
