import { createHash, type Hash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { SkillociError } from "../errors.ts";
import type { Bundle, FileEntry } from "./model.ts";
import { headerFor, paddingFor, TAR_END } from "./tar.ts";

export interface WrittenLayer {
  readonly file: string;
  readonly digest: string;
  readonly size: number;
  /** The digest of the tar before compression. */
  readonly diffId: string;
}

const BATCH_BYTES = 1024 * 1024;
const GZIP_LEVEL = 3;
const GZIP_OS_BYTE = 9;
const UNKNOWN_OS = 255;

/** Writes a tar+gzip that depends on the entries alone: no clock, owner, umask or platform. */
export async function writeLayer(
  file: string,
  entries: readonly FileEntry[],
  stream: Bundle["stream"],
): Promise<WrittenLayer> {
  const [plain, compressed] = [createHash("sha256"), createHash("sha256")];
  const output = createWriteStream(file);
  await pipeline(
    inBatches(tarOf(entries, stream), plain),
    createGzip({ level: GZIP_LEVEL, chunkSize: BATCH_BYTES }),
    async function* (chunks: AsyncIterable<Buffer>) {
      let first = true;
      for await (const chunk of chunks) {
        if (first) chunk[GZIP_OS_BYTE] = UNKNOWN_OS;
        first = false;
        compressed.update(chunk);
        yield chunk;
      }
    },
    output,
  );
  return {
    file,
    size: output.bytesWritten,
    digest: `sha256:${compressed.digest("hex")}`,
    diffId: `sha256:${plain.digest("hex")}`,
  };
}

async function* tarOf(entries: readonly FileEntry[], stream: Bundle["stream"]): AsyncGenerator<Buffer> {
  for (const entry of entries) {
    yield headerFor(entry);
    const hash = createHash("sha256");
    for await (const chunk of stream(entry.path)) {
      hash.update(chunk);
      yield chunk;
    }
    if (hash.digest("hex") !== entry.sha256) {
      throw new SkillociError("invalid-input", `${entry.path} changed while it was being packed`, {
        hint: "Run the command again.",
      });
    }
    yield paddingFor(entry.size);
  }
  yield TAR_END;
}

/** Each write to zlib is a trip to another thread, so small pieces are joined. */
async function* inBatches(chunks: AsyncIterable<Uint8Array>, hash: Hash): AsyncIterable<Buffer> {
  let held: Uint8Array[] = [];
  let size = 0;
  const release = (): Buffer => {
    const batch = Buffer.concat(held);
    hash.update(batch);
    [held, size] = [[], 0];
    return batch;
  };
  for await (const chunk of chunks) {
    held.push(chunk);
    size += chunk.length;
    if (size >= BATCH_BYTES) yield release();
  }
  yield release();
}
