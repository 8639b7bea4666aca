import { createReadStream, mkdtempSync, realpathSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import { pipeline } from "node:stream/promises";
import { extract, pack } from "tar-stream";
import { SkillociError } from "../errors.ts";
import { removeTree } from "../support/files.ts";
import { compareText } from "../support/json.ts";
import { CHUNK_BYTES, streamAtomically } from "./folder.ts";
import { INDEX_FILE, type LayoutFiles } from "./layout.ts";

/** A run of bytes in the archive, or in a file that waits to join it. */
interface Extent {
  readonly file: string;
  readonly start: number;
  readonly size: number;
}

const TAR_BLOCK_BYTES = 512;

/** A layout in one tar file. It is read in place; what is added waits aside until `close` rewrites the file. */
export class ArchiveFiles implements LayoutFiles {
  readonly #file: string;
  #listing: Promise<Map<string, Extent>> | undefined;
  #staging: string | undefined;
  #staged = 0;
  /** Of the file, when it was listed. */
  #stamp: string | undefined;

  constructor(file: string) {
    this.#file = file;
  }

  async has(path: string): Promise<boolean> {
    return (await this.#extents()).has(path);
  }

  async *read(path: string): AsyncGenerator<Buffer> {
    const extent = (await this.#extents()).get(path);
    if (extent) yield* readExtent(extent);
  }

  async write(path: string, chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<void> {
    this.#staging ??= mkdtempSync(join(tmpdir(), "skilloci-archive-"));
    const file = join(this.#staging, String(this.#staged++));
    await streamAtomically(file, chunks);
    (await this.#extents()).set(path, { file, start: 0, size: statSync(file).size });
  }

  async close(keepChanges: boolean): Promise<void> {
    const staging = this.#staging;
    if (!staging) return;
    try {
      if (keepChanges && (await this.has(INDEX_FILE))) await this.#rewrite();
    } finally {
      this.#staging = this.#listing = undefined;
      removeTree(staging);
    }
  }

  async #rewrite(): Promise<void> {
    const extents = [...(await this.#extents())].sort(([a], [b]) => compareText(a, b));
    const tar = pack();
    const fill = async (): Promise<void> => {
      for (const [name, extent] of extents) {
        await pipeline(readExtent(extent), tar.entry({ name, size: extent.size, mode: 0o644, mtime: new Date(0) }));
      }
      tar.finalize();
    };
    fill().catch((error: Error) => tar.destroy(error));
    const linkedTo = sizeOf(this.#file) === undefined ? this.#file : realpathSync(this.#file);
    await streamAtomically(linkedTo, this.#unlessReplaced(tar as AsyncIterable<Buffer>));
  }

  /** Renaming ours over the file would drop what another command has added since. */
  async *#unlessReplaced(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    yield* chunks;
    if (stampOf(this.#file) === this.#stamp) return;
    throw new SkillociError(
      "conflict",
      `${this.#file} changed while skilloci was writing to it, and was left as it is`,
      {
        hint: "Run the command again.",
      },
    );
  }

  #extents(): Promise<Map<string, Extent>> {
    if (!this.#listing) this.#stamp = stampOf(this.#file);
    this.#listing ??= list(this.#file);
    return this.#listing;
  }
}

async function list(file: string): Promise<Map<string, Extent>> {
  const extents = new Map<string, Extent>();
  if (!sizeOf(file)) return extents;
  const tar = extract().on("entry", (header, body, next) => {
    const start = (body as typeof body & { offset: number }).offset + TAR_BLOCK_BYTES;
    if (header.type === "file") extents.set(posix.normalize(header.name), { file, start, size: header.size ?? 0 });
    body
      .on("end", next)
      .on("error", () => {})
      .resume();
  });
  try {
    await pipeline(createReadStream(file, { highWaterMark: CHUNK_BYTES }), tar);
  } catch (cause) {
    throw cause instanceof Error && "syscall" in cause ? cause : notAnArchive(file, cause);
  }
  if (!extents.has(INDEX_FILE)) throw notAnArchive(file);
  return extents;
}

async function* readExtent({ file, start, size }: Extent): AsyncGenerator<Buffer> {
  if (size > 0) yield* createReadStream(file, { start, end: start + size - 1, highWaterMark: CHUNK_BYTES });
}

function stampOf(file: string): string | undefined {
  const stats = statSync(file, { throwIfNoEntry: false });
  return stats && `${stats.ino} ${stats.size} ${stats.mtimeMs}`;
}

function sizeOf(file: string): number | undefined {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (stats && !stats.isFile()) throw notAnArchive(file);
  return stats?.size;
}

function notAnArchive(file: string, cause?: unknown): SkillociError {
  return new SkillociError("invalid-input", `${file} is not an OCI archive, or is cut short`, {
    hint: "Use a whole, uncompressed tar file from `skilloci pack` or `skilloci copy`, or a new path to write one. For a folder, use oci:DIR.",
    cause,
  });
}
