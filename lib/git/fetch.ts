import { existsSync, mkdirSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { move, removeTree } from "../support/files.ts";
import { cachePath, gitCacheFolder, notCached } from "./cache.ts";
import { isUnreachable, remoteFailure, runGit } from "./program.ts";
import type { GitRemote } from "./reference.ts";
import type { Revision } from "./refs.ts";
import { askRemote } from "./remote.ts";

export interface FetchedCommit {
  /** A bare repository in the cache. */
  readonly gitDir: string;
  readonly commit: string;
}

const FETCH = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
const EVERY_REF = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"];

export async function fetchCommit(remote: GitRemote, revision: Revision, context: Context): Promise<FetchedCommit> {
  const cached = cachePath(remote, revision.commit, context);
  if (existsSync(cached)) return { gitDir: cached, commit: revision.commit };
  if (context.offline) throw notCached(`Commit ${revision.commit} of ${remote.repository}`);
  context.step(`Fetching ${remote.repository}`);
  mkdirSync(gitCacheFolder(context), { recursive: true, mode: 0o700 });
  const staged = mkdtempSync(join(gitCacheFolder(context), "staging-"));
  try {
    const commit = await download(remote, revision, staged, context);
    const gitDir = cachePath(remote, commit, context);
    try {
      move(staged, gitDir);
    } catch (error) {
      // Another run got there first, with the same commit.
      if (!existsSync(gitDir)) throw error;
    }
    return { gitDir, commit };
  } finally {
    removeTree(staged);
  }
}

/** Asks for one commit alone. Some servers give only whole branches, and an abbreviation needs them too. */
async function download(
  remote: GitRemote,
  { commit, name }: Revision,
  gitDir: string,
  context: Context,
): Promise<string> {
  const created = await runGit(gitDir, ["init", "--quiet", "--bare", "--template="], context);
  if (!created.ok) throw remoteFailure(remote, created);
  const attempts = [
    { depth: ["--depth=1"], refs: [name ?? commit] },
    { depth: ["--depth=2147483647"], refs: EVERY_REF },
    // A server of plain files knows no depth.
    { depth: [], refs: EVERY_REF },
  ];
  for (const attempt of attempts) {
    const outcome = await askRemote(remote, gitDir, [...FETCH, ...attempt.depth], attempt.refs, context);
    if (!outcome.ok) {
      if (isUnreachable(outcome) || attempt === attempts.at(-1)) throw remoteFailure(remote, outcome);
      continue;
    }
    const found = await runGit(gitDir, ["rev-parse", "--verify", "--quiet", `${commit}^{commit}`], context);
    const full = found.stdout.toString().trim();
    if (found.ok && full.startsWith(commit)) return full;
    if (attempt.refs === EVERY_REF) break;
  }
  throw new SkillociError(
    "registry-not-found",
    `Commit ${commit} is gone from ${remote.repository}, or was never there`,
    {
      advice: (command) =>
        `Its history may have been rewritten. Review what is there now with ${command("update")}, or \`skilloci pin --update\` for a source.`,
    },
  );
}
