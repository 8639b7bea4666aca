import { existsSync, mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { move, readIfPresent, removeTree } from "../support/files.ts";
import { undoIfInterrupted } from "../support/interrupt.ts";
import { cachePath, gitCacheFolder, notCached } from "./cache.ts";
import { UnreadableCommit } from "./objects.ts";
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
const NO_BLOBS = "--filter=blob:none";
const HISTORY_DEPTHS = [20, 2000];
const EVERY_REF = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"];

/** With `isPartial`, a server that allows filters sends the names of the files, and `fetchObjects` gets their content. */
export async function fetchCommit(
  remote: GitRemote,
  revision: Revision,
  isPartial: boolean,
  context: Context,
): Promise<FetchedCommit> {
  const cached = cachePath(remote, revision.commit, context);
  if (existsSync(cached)) return { gitDir: cached, commit: revision.commit };
  if (context.offline) throw notCached(`Commit ${revision.commit} of ${remote.repository}`);
  context.step(`Fetching ${remote.repository}`);
  return inNewRepository(context, async (staged) => {
    const commit = await download(remote, revision, staged, isPartial ? [NO_BLOBS] : [], context);
    const gitDir = cachePath(remote, commit, context);
    try {
      move(staged, gitDir);
    } catch (error) {
      // Another run got there first, with the same commit.
      if (!existsSync(gitDir)) throw error;
    }
    return { gitDir, commit };
  });
}

/** With every file, also where the cache held only some. */
export async function fetchWholeCommit(
  remote: GitRemote,
  revision: Revision,
  context: Context,
): Promise<FetchedCommit> {
  const fetched = await fetchCommit(remote, revision, false, context);
  await fetchObjects(remote, fetched, "all", context);
  return fetched;
}

/** Fetches those of these objects that a filter left out. */
export async function fetchObjects(
  remote: GitRemote,
  { gitDir, commit }: FetchedCommit,
  objects: readonly string[] | "all",
  context: Context,
): Promise<void> {
  if (!readIfPresent(join(gitDir, "config"))?.includes("promisor")) return;
  const listed = await runGit(gitDir, ["rev-list", "--objects", "--no-walk", "--missing=print", commit], context);
  const absent = new Set(listed.stdout.toString().match(/(?<=^\?)\w+$/gm));
  const wanted = [...new Set(objects === "all" ? absent : objects)].filter((object) => absent.has(object));
  if (wanted.length === 0) return;
  if (context.offline) throw notCached(`That part of ${remote.repository}`);
  const command = ["-c", "fetch.negotiationAlgorithm=noop", ...FETCH, "--no-write-fetch-head", NO_BLOBS, "--stdin"];
  const outcome = await askRemote(remote, gitDir, command, [], context, `${wanted.join("\n")}\n`);
  if (!outcome.ok) throw isUnreachable(outcome) ? remoteFailure(remote, outcome) : new UnreadableCommit();
}

/** Whether `earlier` is in the recent history of `commit`, so that the server will keep it. */
export async function isAncestor(
  remote: GitRemote,
  earlier: string,
  commit: string,
  context: Context,
): Promise<boolean> {
  if (earlier === commit) return true;
  if (context.offline) return false;
  return inNewRepository(context, async (gitDir) => {
    for (const depth of HISTORY_DEPTHS) {
      const outcome = await askRemote(
        remote,
        gitDir,
        [...FETCH, "--filter=tree:0", `--depth=${depth}`],
        [commit],
        context,
      );
      const history = outcome.ok ? (await runGit(gitDir, ["rev-list", commit], context)).stdout.toString() : "";
      if (history.includes(earlier)) return true;
      if (history.split("\n").length <= depth) break;
    }
    return false;
  });
}

async function inNewRepository<Result>(context: Context, work: (gitDir: string) => Promise<Result>): Promise<Result> {
  mkdirSync(gitCacheFolder(context), { recursive: true, mode: 0o700 });
  const gitDir = mkdtempSync(join(gitCacheFolder(context), "staging-"));
  const discard = (): void => removeTree(gitDir);
  return undoIfInterrupted(discard, async () => {
    // All that gitrepository-layout(5) asks for. It saves starting git, and no default of the user's changes its format.
    for (const folder of ["objects", "refs"]) mkdirSync(join(gitDir, folder));
    writeFileSync(join(gitDir, "HEAD"), "ref: refs/heads/main\n");
    writeFileSync(join(gitDir, "config"), "[core]\n\trepositoryformatversion = 0\n\tbare = true\n");
    return work(gitDir);
  }).finally(discard);
}

/** Asks for one commit alone. Some servers give only whole branches, and an abbreviation needs them too. */
async function download(
  remote: GitRemote,
  { commit, name }: Revision,
  gitDir: string,
  filter: readonly string[],
  context: Context,
): Promise<string> {
  const attempts = [
    { depth: ["--depth=1", ...filter], refs: [name ?? commit] },
    { depth: ["--depth=2147483647", ...filter], refs: EVERY_REF },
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
