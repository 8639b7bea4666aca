import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../context.ts";
import { gitCacheFolder } from "./cache.ts";
import { type GitOutcome, runGit } from "./program.ts";
import { type GitRemote, urlOf } from "./reference.ts";

const REMOTE = "skilloci-source";
const rewrites = new WeakMap<Context, Promise<GitOutcome>>();

/** For commands that need no repository. */
export function noRepository(context: Context): string {
  // With an `includeIf "gitdir:"` in its config, git demands that the folder above exists.
  mkdirSync(gitCacheFolder(context), { recursive: true, mode: 0o700 });
  return join(gitCacheFolder(context), "none");
}

/** Runs `git COMMAND -- URL REFS`. */
export async function askRemote(
  remote: GitRemote,
  gitDir: string,
  command: readonly string[],
  refs: readonly string[],
  context: Context,
  input?: string,
): Promise<GitOutcome> {
  const address = await addressOf(remote, gitDir, context);
  if (!command.includes("fetch")) return runGit(gitDir, [...command, "--", address, ...refs], context);
  // git writes the remote of a filtered fetch into the repository's config, where no login may end up.
  return runGit(gitDir, ["-c", `remote.${REMOTE}.url=${address}`, ...command, "--", REMOTE, ...refs], context, input);
}

/** GitHub answers with and without `.git`, and an `insteadOf` rule for one repository may spell it either way. */
async function addressOf(remote: GitRemote, gitDir: string, context: Context): Promise<string> {
  const url = urlOf(remote);
  if (!remote.repository.startsWith("github:")) return url;
  const asking = rewrites.get(context) ?? runGit(gitDir, ["config", "--get-regexp", "^url\\..*\\.insteadof$"], context);
  rewrites.set(context, asking);
  return (await asking).stdout.includes(` ${url}.git\n`) ? `${url}.git` : url;
}
