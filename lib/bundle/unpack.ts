import { createHash } from "node:crypto";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { extract, type Header } from "tar-stream";
import { messageOf, SkillociError } from "../errors.ts";
import type { Descriptor, Target } from "../oci/target.ts";
import { sha256 } from "../support/digest.ts";
import { mapInParallel } from "../support/parallel.ts";
import { type FileVisitor, SMALL_FILE_BYTES } from "./content.ts";
import { LIMITS } from "./limits.ts";
import type { FileEntry } from "./model.ts";

type BlobSource = Pick<Target, "fetch">;

const LAYERS_AT_ONCE = 6;
const CHUNK_BYTES = 256 * 1024;
// A header, a long-name record and padding for each file; an end marker and block padding for the archive.
const TAR_BYTES_PER_FILE = 4 * 512 + 2 * LIMITS.pathBytes;
const TAR_END_BYTES = 64 * 1024;

/** Reads layers that must hold exactly the inventory: regular files, each once, with the signed size and hash. */
export async function unpack(
  source: BlobSource,
  layers: readonly Descriptor[],
  inventory: readonly FileEntry[],
  visit: FileVisitor,
): Promise<void> {
  const awaited = new Map(inventory.map((entry) => [entry.path, entry]));
  await mapInParallel(layers, LAYERS_AT_ONCE, (layer) => unpackLayer(source, layer, awaited, visit));
  if (awaited.size > 0) throw badArtifact("lacks files that its inventory lists", [...awaited.keys()]);
}

async function unpackLayer(
  source: BlobSource,
  layer: Descriptor,
  awaited: Map<string, FileEntry>,
  visit: FileVisitor,
): Promise<void> {
  const tar = extract();
  // Grows with each file that the inventory admits, so that nothing else can expand for long.
  let allowance = TAR_END_BYTES + TAR_BYTES_PER_FILE;
  let visitorFailure: unknown;

  tar.on("entry", (header, stream, next) => {
    stream.on("error", () => {});
    const receive = async (): Promise<void> => {
      const entry = admit(header, awaited);
      allowance += entry.size + TAR_BYTES_PER_FILE;
      if (entry.size > SMALL_FILE_BYTES) return visitLarge(entry, stream as AsyncIterable<Buffer>, visit);
      const pieces: Buffer[] = [];
      await new Promise((resolve) =>
        stream.on("data", (piece) => pieces.push(piece as Buffer)).on("end", () => resolve(undefined)),
      );
      const data = (pieces.length === 1 && pieces[0]) || Buffer.concat(pieces);
      if (sha256(data) !== entry.sha256) throw wrongHash(entry);
      return visit(entry, data);
    };
    receive().then(
      () => next(),
      (error: Error) => {
        visitorFailure ??= error;
        tar.destroy(error);
      },
    );
  });

  const feed = async (chunks: AsyncIterable<Buffer>): Promise<void> => {
    let failure: unknown;
    const closed = new Promise((resolve) =>
      tar.on("error", (error) => (failure ??= error)).on("close", () => resolve(undefined)),
    );
    try {
      for await (const chunk of chunks) {
        if (tar.destroying) break;
        if (allowance < -CHUNK_BYTES) throw badArtifact("expands past its declared size", [layer.digest]);
        allowance -= chunk.length;
        if (!tar.write(chunk))
          await Promise.race([closed, new Promise((resolve) => tar.once("drain", () => resolve(undefined)))]);
      }
      tar.end(null);
    } catch (error) {
      failure ??= error;
      tar.destroy(error as Error);
    }
    await closed;
    if (failure) throw failure;
  };

  const download = source.fetch(layer);
  try {
    await pipeline(download, createGunzip({ chunkSize: CHUNK_BYTES }), feed);
  } catch (cause) {
    const error = visitorFailure ?? cause;
    if (error instanceof SkillociError || (error instanceof Error && "syscall" in error)) throw error;
    throw badArtifact("has a layer that is not a tar+gzip archive", [`${layer.digest}: ${messageOf(error)}`]);
  }
}

function admit(header: Header, awaited: Map<string, FileEntry>): FileEntry {
  const entry = awaited.get(header.name);
  if (header.type !== "file")
    throw badArtifact(`holds a ${header.type ?? "special file"}, not a regular file`, [header.name]);
  if (!entry) throw badArtifact("holds a file twice, or one that its inventory does not list", [header.name]);
  if (header.size !== entry.size)
    throw badArtifact("holds a file of another size than its inventory gives", [header.name]);
  awaited.delete(header.name);
  return entry;
}

async function visitLarge(entry: FileEntry, stream: AsyncIterable<Buffer>, visit: FileVisitor): Promise<void> {
  const pieces = (async function* () {
    const hash = createHash("sha256");
    for await (const piece of stream) {
      hash.update(piece);
      yield piece;
    }
    if (hash.digest("hex") !== entry.sha256) throw wrongHash(entry);
  })();
  await visit(entry, pieces);
  // A file that the visitor passed over is still checked.
  for await (const _ of pieces);
}

function wrongHash({ path }: FileEntry): SkillociError {
  return new SkillociError("digest-mismatch", `${path} does not match the signed inventory`, {
    hint: "Do not install this bundle. Tell its publisher.",
  });
}

function badArtifact(problem: string, details: readonly string[]): SkillociError {
  return new SkillociError("bad-artifact", `The bundle ${problem}`, {
    details,
    hint: "Ask the publisher to push it again.",
  });
}
