import { isUtf8 } from "node:buffer";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Context } from "../context.ts";
import { hasCode, SkillociError } from "../errors.ts";
import { sha256 } from "../support/digest.ts";
import { removeTree } from "../support/files.ts";
import { type FetchedCommit, fetchCommit } from "./fetch.ts";
import { runGit } from "./program.ts";
import type { GitRemote } from "./reference.ts";
import type { Revision } from "./refs.ts";

/** The files of one commit, as committed. A link is a file that holds its target, so nothing leads out of `folder`. */
export interface Checkout {
  readonly remote: GitRemote;
  readonly commit: string;
  readonly folder: string;
  /** In git's order, with submodules. */
  readonly entries: readonly TreeEntry[];
}

export interface TreeEntry {
  readonly path: string;
  /** As git writes it, such as `100755`. */
  readonly mode: string;
  /** The SHA-256 of a file, or the commit of a submodule. */
  readonly hash: string;
}

export interface CheckoutLimits {
  readonly files: number;
  readonly fileBytes: number;
  readonly totalBytes: number;
}

interface ListedBlob extends Omit<TreeEntry, "hash"> {
  readonly object: string;
  readonly size: number;
}

export const SUBMODULE = "160000";

const LINE = /^(\d{6}) \w+ ([a-f0-9]{40}) +(\d+|-)\t(.+)$/s;
const BATCH_BYTES = 16 * 1024 * 1024;

/** Reads blobs and writes them itself: git's own checkout would apply filters and convert line endings. */
export async function checkOut(
  remote: GitRemote,
  revision: Revision,
  folder: string,
  limits: CheckoutLimits,
  context: Context,
): Promise<Checkout> {
  for (let triesLeft = 1; ; triesLeft--) {
    const fetched = await fetchCommit(remote, revision, context);
    const listed = await listTree(fetched, remote, limits, context);
    const entries = listed && (await writeFiles(fetched, listed, folder, context));
    if (entries) return { remote, commit: fetched.commit, folder, entries };
    for (const damaged of [fetched.gitDir, folder]) removeTree(damaged);
    if (triesLeft === 0) throw unusable(remote, `git cannot read the files of commit ${fetched.commit}`);
  }
}

async function listTree(
  { gitDir, commit }: FetchedCommit,
  remote: GitRemote,
  limits: CheckoutLimits,
  context: Context,
): Promise<ListedBlob[] | undefined> {
  const { ok, stdout } = await runGit(gitDir, ["ls-tree", "-r", "-z", "--long", "--full-tree", commit], context);
  if (!ok) return undefined;
  if (!isUtf8(stdout)) throw unusable(remote, "the name of one of its files is not UTF-8");
  const lines = stdout.toString().split("\0").slice(0, -1);
  const listed = lines.map((line) => {
    const [, mode = "", object = "", size, path = ""] = LINE.exec(line) ?? [];
    return { mode, object, size: Number(size) || 0, path };
  });
  if (listed.some(({ object }) => !object)) return undefined;
  const escapes =
    context.platform === "win32" ? /(^|\/)([. ]*|\.git[. ]*|git~1)(\/|$)|[\\:]/i : /(^|\/)(\.{0,2}|\.git)(\/|$)/i;
  const unsafe = listed.find(({ path }) => escapes.test(path));
  if (unsafe) throw unusable(remote, `${unsafe.path} cannot be written safely`);
  const measures = [
    ["files", listed.length, limits.files],
    ["bytes in one file", listed.reduce((most, { size }) => Math.max(most, size), 0), limits.fileBytes],
    ["bytes in all", listed.reduce((sum, { size }) => sum + size, 0), limits.totalBytes],
  ] as const;
  for (const [what, amount, limit] of measures) {
    if (amount <= limit) continue;
    throw new SkillociError("limit-exceeded", `${remote.repository} has ${amount} ${what}; the limit is ${limit}`, {
      hint: "Clone it, and publish the folder that you need with `skilloci push`.",
    });
  }
  return listed;
}

async function writeFiles(
  { gitDir }: FetchedCommit,
  listed: readonly ListedBlob[],
  folder: string,
  context: Context,
): Promise<TreeEntry[] | undefined> {
  const hashes = new Map<ListedBlob, string>();
  const files = listed.filter(({ mode }) => mode !== SUBMODULE);
  for (const parent of new Set([".", ...files.map(({ path }) => dirname(path))]))
    mkdirSync(join(folder, parent), { recursive: true });
  for (const batch of inBatches(files)) {
    const request = batch.map(({ object }) => `${object}\n`).join("");
    const { ok, stdout } = await runGit(gitDir, ["cat-file", "--batch", "--buffer"], context, request);
    let offset = 0;
    for (const file of batch) {
      const header = `${file.object} blob ${file.size}\n`;
      if (!ok || stdout.toString("latin1", offset, offset + header.length) !== header) return undefined;
      const bytes = stdout.subarray(offset + header.length, offset + header.length + file.size);
      offset += header.length + file.size + 1;
      writeNew(folder, file.path, bytes);
      hashes.set(file, sha256(bytes));
    }
  }
  return listed.map((entry) => ({ path: entry.path, mode: entry.mode, hash: hashes.get(entry) ?? entry.object }));
}

function writeNew(folder: string, path: string, bytes: Buffer): void {
  try {
    writeFileSync(join(folder, path), bytes, { flag: "wx" });
  } catch (error) {
    if (!hasCode(error, "EEXIST")) throw error;
    throw new SkillociError("invalid-input", `${path} and another file of the repository are one name on this system`, {
      hint: "Ask its author to rename one of them.",
    });
  }
}

function* inBatches(files: readonly ListedBlob[]): Generator<ListedBlob[]> {
  let [batch, bytes]: [ListedBlob[], number] = [[], 0];
  for (const file of files) {
    batch.push(file);
    bytes += file.size;
    if (bytes < BATCH_BYTES) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

function unusable({ repository }: GitRemote, reason: string): SkillociError {
  return new SkillociError("bad-artifact", `${repository} cannot be used: ${reason}`, { hint: "Tell its author." });
}
