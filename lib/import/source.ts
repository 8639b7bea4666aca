// From another installer's record to the commit that it installed.
import { createHash } from "node:crypto";
import { hasCode } from "../errors.ts";
import { fetchWholeCommit } from "../git/fetch.ts";
import { COMMIT_PATTERN } from "../git/locator.ts";
import { runGit } from "../git/program.ts";
import { type GitReference, parseGitReference } from "../git/reference.ts";
import { resolveRef } from "../git/refs.ts";
import { askRemote } from "../git/remote.ts";
import type { RecordedSource } from "../harness/profiles/installers/model.ts";
import { requireAllowed } from "../resolve/git/snapshot.ts";
import type { Session } from "../session.ts";

export interface FoundSource {
  readonly source: RecordedSource;
  readonly reference: GitReference;
  /** What `update` is to follow. */
  readonly wanted: string;
  readonly newest: string;
  /** Undefined where the installed content can no longer be had, or was never recorded. */
  readonly installed?: string;
}

/** Of those that changed the skill's folder. */
const MAX_COMMITS = 200;

function referenceOf({ url, ref = "", path = "" }: RecordedSource): GitReference {
  const place = url
    .replace(/^([\w.-]+@[\w.-]+):/, "ssh://$1/")
    .replace(/^(?!https:\/\/github\.com\/)(?=\w+:\/\/)/, "git+");
  return parseGitReference(`${place}#${ref}:${path}`);
}

/** One hash over the paths and bytes of a folder's files, as npm `skills` makes it. */
export function folderHashOf(files: readonly (readonly [path: string, bytes: Buffer])[]): string {
  const sum = createHash("sha256");
  const counted = files.filter(([path]) => !/(^|\/)node_modules\//.test(path));
  for (const [path, bytes] of counted.sort(([a], [b]) => a.localeCompare(b))) sum.update(path).update(bytes);
  return sum.digest("hex");
}

export function sourceFinder(session: Session): (source: RecordedSource) => Promise<FoundSource> {
  const { context } = session;
  const git = async (gitDir: string, args: readonly string[], input?: string): Promise<Buffer> =>
    (await runGit(gitDir, ["--literal-pathspecs", ...args], context, input)).stdout;
  const refs = new Map<string, ReturnType<typeof resolveRef>>();
  const histories = new Map<string, Promise<string>>();

  async function fetchHistory(reference: GitReference, name: string): Promise<string> {
    const gitDir = session.scratch();
    await git(gitDir, ["init", "--quiet", "--bare", "--template="]);
    if (!context.offline) await askRemote(reference, gitDir, ["fetch", "--quiet", "--no-tags"], [name], context);
    return gitDir;
  }

  /** The hash may also be git's own id of the folder. */
  async function holds(gitDir: string, commit: string, path: string, hash: string): Promise<boolean> {
    const tree = `${commit}:${path}`;
    if (hash.length === 40)
      return String(await git(gitDir, ["rev-parse", "--verify", "--quiet", tree])).trim() === hash;
    const listing = String(await git(gitDir, ["ls-tree", "-r", "-z", "--long", tree]));
    const listed = [...listing.matchAll(/100\d{3} blob (\w+) +(\d+)\t([^\0]+)/g)];
    const bytes = await git(gitDir, ["cat-file", "--batch"], listed.map(([, object]) => `${object}\n`).join(""));
    let offset = 0;
    const files = listed.map(([, , size, name = ""]) => {
      const start = bytes.indexOf("\n", offset) + 1;
      offset = start + Number(size) + 1;
      return [name, bytes.subarray(start, offset - 1)] as const;
    });
    return folderHashOf(files) === hash;
  }

  return async (source) => {
    const reference = referenceOf(source);
    await requireAllowed(session, reference);
    const key = `${reference.repository}#${reference.ref}`;
    const resolving = refs.get(key) ?? resolveRef(reference, context);
    refs.set(key, resolving);
    const { ref: wanted, revisions } = await resolving;
    const { gitDir, commit: newest } = await fetchWholeCommit(reference, revisions[0], context);
    const found = { source, reference, wanted, newest };
    const { commit, folderHash } = source;
    if (commit && COMMIT_PATTERN.test(commit)) {
      const fetched = await fetchWholeCommit(reference, { commit }, context).catch((error: unknown) => {
        if (!hasCode(error, "registry-not-found")) throw error;
      });
      return { ...found, installed: fetched?.commit };
    }
    if (!folderHash) return found;
    const { path = "" } = reference;
    if (await holds(gitDir, newest, path, folderHash)) return { ...found, installed: newest };
    const fetching = histories.get(key) ?? fetchHistory(reference, revisions[0].name ?? newest);
    histories.set(key, fetching);
    const history = await fetching;
    const log = await git(history, ["rev-list", `--max-count=${MAX_COMMITS}`, newest, "--", ...(path ? [path] : [])]);
    for (const earlier of String(log).split("\n").filter(Boolean))
      if (await holds(history, earlier, path, folderHash)) return { ...found, installed: earlier };
    return found;
  };
}
