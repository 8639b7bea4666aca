import { createHash } from "node:crypto";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { messageOf, SkillociError } from "../errors.ts";
import type { Descriptor, Target } from "../oci/target.ts";
import { sha256 } from "../support/digest.ts";
import { mapInParallel } from "../support/parallel.ts";
import { type FileVisitor, SMALL_FILE_BYTES } from "./content.ts";
import type { FileEntry } from "./model.ts";
import { type TarHeader, TarReader } from "./tar.ts";

type BlobSource = Pick<Target, "fetch">;

const LAYERS_AT_ONCE = 6;
const CHUNK_BYTES = 1024 * 1024;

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
  let failure: unknown;
  const readFiles = async (chunks: AsyncIterable<Buffer>): Promise<void> => {
    const tar = new TarReader(chunks);
    try {
      for (let header = await tar.next(); header; header = await tar.next()) {
        const entry = admit(header, awaited);
        if (entry.size > SMALL_FILE_BYTES) {
          await visitLarge(entry, tar.pieces(entry.size), visit);
          continue;
        }
        const data = await tar.read(entry.size);
        if (sha256(data) !== entry.sha256) throw wrongHash(entry);
        await visit(entry, data);
      }
    } catch (error) {
      // The pipeline would report only that it was cut short.
      failure = error;
      throw error;
    }
  };

  const download = source.fetch(layer);
  try {
    await pipeline(download, createGunzip({ chunkSize: CHUNK_BYTES }), readFiles);
  } catch (cause) {
    const error = failure ?? cause;
    if (error instanceof SkillociError || (error instanceof Error && "syscall" in error)) throw error;
    throw badArtifact("has a layer that is not a tar+gzip archive", [`${layer.digest}: ${messageOf(error)}`]);
  }
}

function admit(header: TarHeader, awaited: Map<string, FileEntry>): FileEntry {
  const entry = awaited.get(header.name);
  if (header.type !== "file") throw badArtifact(`holds a ${header.type}, not a regular file`, [header.name]);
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
