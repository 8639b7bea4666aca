import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Context } from "../context.ts";
import { hasCode, messageOf, SkillociError } from "../errors.ts";
import { sha256 } from "../support/digest.ts";
import { isWithin, removeTree } from "../support/files.ts";
import { undoIfInterrupted } from "../support/interrupt.ts";
import { type FetchedCommit, fetchCommit, fetchObjects } from "./fetch.ts";
import { type ListedObject, listObjects, readObjects, SUBMODULE, UnreadableCommit, withSizes } from "./objects.ts";
import type { GitRemote } from "./reference.ts";
import type { Revision } from "./refs.ts";
import { isInScope, type PathScope, reachOf, WHOLE } from "./scope.ts";
import { isUsed, remoteOfSubmodule } from "./submodules.ts";

/** Files of one commit, as committed. A link is a file that holds its target, so nothing leads out of `folder`. */
export interface Checkout {
  readonly remote: GitRemote;
  readonly commit: string;
  readonly folder: string;
  /** In git's order, with submodules. The files of those that were fetched come last. */
  readonly entries: readonly TreeEntry[];
}

export interface TreeEntry {
  readonly path: string;
  /** As git writes it, such as `100755`. */
  readonly mode: string;
  /** The SHA-256 of a file, or the commit of a submodule. */
  readonly hash: string;
  /** Why it is not in the folder. */
  readonly problem?: string;
  /** A submodule that nothing needs. */
  readonly isUnused?: true;
  readonly isInSubmodule?: true;
}

export interface CheckoutRequest {
  readonly remote: GitRemote;
  readonly revision: Revision;
  readonly scope: PathScope;
  readonly folder: string;
  readonly limits: { readonly files: number; readonly fileBytes: number; readonly totalBytes: number };
  /** Throws if a submodule may not come from there. */
  readonly allowSubmodule: (submodule: GitRemote, parent: GitRemote) => Promise<void>;
  readonly depth?: number;
}

const MAX_SUBMODULE_DEPTH = 3;
/** Of a submodule that a later try would not fetch either. */
const LASTING = ["invalid-input", "policy-denied", "registry-auth", "registry-not-found", "limit-exceeded"];

/** Reads blobs and writes them itself: git's own checkout would apply filters and convert line endings. */
export async function checkOut(request: CheckoutRequest, context: Context): Promise<Checkout> {
  const { remote, revision, scope, folder } = request;
  for (let isRetry = false; ; isRetry = true) {
    try {
      return await undoIfInterrupted(
        () => removeTree(folder),
        async () => {
          const fetched = await fetchCommit(remote, revision, !isRetry && !scope.includes("."), context);
          return writeScope(request, fetched, context).catch((error: unknown) => {
            if (error instanceof UnreadableCommit) for (const damaged of [fetched.gitDir, folder]) removeTree(damaged);
            throw error;
          });
        },
      );
    } catch (error) {
      if (!(error instanceof UnreadableCommit)) throw error;
      if (!isRetry) continue;
      const message = `${remote.repository} cannot be used: git cannot read the files of commit ${revision.commit}`;
      throw new SkillociError("bad-artifact", message, { hint: "Tell its author." });
    }
  }
}

async function writeScope(request: CheckoutRequest, fetched: FetchedCommit, context: Context): Promise<Checkout> {
  const { remote, folder, limits } = request;
  const listed = await listObjects(fetched, context);
  const scope = [...request.scope];
  const written = new Map<ListedObject["object"], TreeEntry>();
  const keyOf = ({ path, object }: ListedObject): string => `${object} ${path}`;
  const made = new Set<string>();
  let total = 0;
  mkdirSync(folder, { recursive: true });
  for (;;) {
    const wanted = listed.filter((one) => one.mode !== SUBMODULE && !written.has(keyOf(one)) && isInScope(scope, one));
    if (wanted.length === 0) break;
    requireWithin(remote, "files", written.size + wanted.length, limits.files);
    await fetchObjects(
      remote,
      fetched,
      wanted.map(({ object }) => object),
      context,
    );
    const files = await withSizes(fetched, wanted, context);
    for (const { size } of files) {
      total += size;
      requireWithin(remote, "bytes in one file", size, limits.fileBytes);
    }
    requireWithin(remote, "bytes in all", total, limits.totalBytes);
    for await (const [file, bytes] of readObjects(fetched, files, context)) {
      const problem = writeNew(folder, file, bytes, made, context);
      written.set(keyOf(file), { path: file.path, mode: file.mode, hash: sha256(bytes), problem });
      scope.push(...reachOf(file, bytes));
    }
  }
  const taken = listed.filter((one) => isInScope(scope, one));
  const entries = taken.map((one) => written.get(keyOf(one)) ?? { path: one.path, mode: one.mode, hash: one.object });
  const checkout = { remote, commit: fetched.commit, folder, entries };
  const inner: TreeEntry[] = [];
  for (const [index, one] of taken.entries()) {
    if (one.mode !== SUBMODULE) continue;
    const { path, mode, object: hash } = one;
    const { depth = 0 } = request;
    const leaveOut = (why: string): void => {
      entries[index] = { path, mode, hash, problem: `is a submodule that ${why}` };
    };
    if (!isUsed(path, scope, checkout)) {
      entries[index] = { path, mode, hash, problem: "is a submodule that no part names", isUnused: true };
      continue;
    }
    if (nameProblem(one, context) || depth === MAX_SUBMODULE_DEPTH) {
      leaveOut("was not fetched");
      continue;
    }
    try {
      const submodule = await remoteOfSubmodule(path, remote, fetched, listed, context);
      await request.allowSubmodule(submodule, remote);
      const place = { remote: submodule, revision: { commit: hash }, folder: join(folder, path), depth: depth + 1 };
      const found = await checkOut({ ...request, ...place, scope: WHOLE }, context);
      for (const entry of found.entries) inner.push({ ...entry, path: `${path}/${entry.path}`, isInSubmodule: true });
    } catch (error) {
      if (
        !(error instanceof SkillociError && LASTING.includes(error.code)) ||
        scope.some((one) => isWithin(path, one) && request.scope.includes(one))
      )
        throw error;
      leaveOut(`cannot be fetched: ${messageOf(error)}`);
    }
  }
  return { ...checkout, entries: [...entries, ...inner] };
}

/** Gives the reason if it cannot. That matters only to a part that needs the file. */
function writeNew(
  folder: string,
  file: ListedObject,
  bytes: Buffer,
  made: Set<string>,
  context: Context,
): string | undefined {
  const problem = nameProblem(file, context);
  if (problem) return problem;
  try {
    const path = join(folder, file.path);
    if (!made.has(dirname(path))) mkdirSync(dirname(path), { recursive: true });
    made.add(dirname(path));
    // Appending spares Bun a truncation, after which ext4 would send each of these short-lived files to the disk.
    writeFileSync(path, bytes, { flag: "ax" });
    return undefined;
  } catch (error) {
    if (!hasCode(error, "EEXIST", "ENOTDIR", "EISDIR")) throw error;
    return "and another file of the repository are one name on this system";
  }
}

function nameProblem({ path, isUtf8 }: ListedObject, { platform }: Context): string | undefined {
  const escapes = platform === "win32" ? /(^|\/)([. ]*|\.git[. ]*|git~1)(\/|$)|[\\:]/i : /(^|\/)(\.{0,2}|\.git)(\/|$)/i;
  if (escapes.test(path)) return "has a name that cannot be written safely";
  return isUtf8 ? undefined : "has a name that is not UTF-8";
}

function requireWithin({ repository }: GitRemote, what: string, amount: number, limit: number): void {
  if (amount <= limit) return;
  throw new SkillociError("limit-exceeded", `${repository} has ${amount} ${what}; the limit is ${limit}`, {
    hint: "Name the folder that you need.",
  });
}
