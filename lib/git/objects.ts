import { isUtf8 } from "node:buffer";
import type { Context } from "../context.ts";
import type { FetchedCommit } from "./fetch.ts";
import { runGit } from "./program.ts";

/** A file, link or submodule of a commit. */
export interface ListedObject {
  readonly path: string;
  /** As git writes it, such as `100755`. */
  readonly mode: string;
  readonly object: string;
  readonly isUtf8: boolean;
}

export interface SizedObject extends ListedObject {
  readonly size: number;
}

/** The cached repository lacks something, or is damaged. */
export class UnreadableCommit extends Error {}

export const SUBMODULE = "160000";
export const LINK = "120000";

const LINE = /^(\d{6}) \w+ ([a-f0-9]{40})\t(.+)$/s;
const BATCH_BYTES = 16 * 1024 * 1024;

/** In git's order. It needs no file's content. */
export async function listObjects(fetched: FetchedCommit, context: Context): Promise<ListedObject[]> {
  const listing = await ask(fetched, ["ls-tree", "-r", "-z", "--full-tree", fetched.commit], [], context);
  const lines = listing.toString("latin1").split("\0").slice(0, -1);
  return lines.map((line) => {
    const bytes = Buffer.from(line, "latin1");
    const [, mode = "", object, path = ""] = LINE.exec(bytes.toString()) ?? [];
    if (!object) throw new UnreadableCommit();
    return { mode, object, path, isUtf8: isUtf8(bytes) };
  });
}

export async function withSizes(
  fetched: FetchedCommit,
  files: readonly ListedObject[],
  context: Context,
): Promise<SizedObject[]> {
  const sizes = (await ask(fetched, ["cat-file", "--batch-check=%(objectsize)", "--buffer"], files, context))
    .toString()
    .split("\n");
  const sized = files.map((file, index) => ({ ...file, size: Number(sizes[index]) }));
  if (sized.some(({ size }) => Number.isNaN(size))) throw new UnreadableCommit();
  return sized;
}

export async function* readObjects(
  fetched: FetchedCommit,
  files: readonly SizedObject[],
  context: Context,
): AsyncGenerator<[SizedObject, Buffer]> {
  for (const batch of inBatches(files)) {
    const answer = await ask(fetched, ["cat-file", "--batch", "--buffer"], batch, context);
    let offset = 0;
    for (const file of batch) {
      const header = `${file.object} blob ${file.size}\n`;
      if (answer.toString("latin1", offset, offset + header.length) !== header) throw new UnreadableCommit();
      yield [file, answer.subarray(offset + header.length, offset + header.length + file.size)];
      offset += header.length + file.size + 1;
    }
  }
}

async function ask(
  { gitDir }: FetchedCommit,
  args: readonly string[],
  files: readonly ListedObject[],
  context: Context,
): Promise<Buffer> {
  const { ok, stdout } = await runGit(gitDir, args, context, files.map(({ object }) => `${object}\n`).join(""));
  if (!ok) throw new UnreadableCommit();
  return stdout;
}

function* inBatches(files: readonly SizedObject[]): Generator<SizedObject[]> {
  let [batch, bytes]: [SizedObject[], number] = [[], 0];
  for (const file of files) {
    batch.push(file);
    bytes += file.size;
    if (bytes < BATCH_BYTES) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
