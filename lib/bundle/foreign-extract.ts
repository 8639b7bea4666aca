import { createReadStream, createWriteStream, existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { PassThrough } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { type Extract, extract, type Header } from "tar-stream";
import { hasCode, messageOf, SkillociError } from "../errors.ts";
import type { Descriptor } from "../oci/target.ts";
import { modeOf } from "./content.ts";
import { LIMITS } from "./limits.ts";
import { collisions, pathProblem } from "./paths.ts";

/** Running totals over the layers. There is no signed inventory, so they are checked against the limits. */
interface Tally {
  readonly paths: string[];
  entries: number;
  bytes: number;
  tarBytes: number;
}

const TAR_BYTES_PER_ENTRY = 8 * 1024;
const TAR_SLACK_BYTES = 4 * 1024 * 1024;

/** Unpacks tar layers below an empty folder, and returns the folder that is the source. */
export async function extractForeign(
  layers: readonly Descriptor[],
  fetch: (descriptor: Descriptor) => AsyncIterable<Buffer>,
  folder: string,
): Promise<string> {
  within(layers.length, LIMITS.contentLayers, "layers");
  within(
    layers.reduce((sum, { size }) => sum + size, 0),
    LIMITS.totalBytes,
    "bytes",
  );
  const [archive, root] = [join(folder, "layer"), join(folder, "skill")];
  const tally: Tally = { paths: [], entries: 0, bytes: 0, tarBytes: 0 };
  mkdirSync(root, { recursive: true });
  for (const layer of layers) {
    // Saved first, so that the digest is checked before anything is unpacked.
    await pipeline(fetch(layer), createWriteStream(archive));
    await unpackArchive(archive, layer, root, tally);
    rmSync(archive);
  }
  const clashes = collisions(tally.paths);
  if (clashes.length > 0)
    throw badArtifact(
      "holds paths that collide",
      clashes.map((pair) => pair.join(" and ")),
    );
  return pastWrapper(root);
}

async function unpackArchive(archive: string, layer: Descriptor, root: string, tally: Tally): Promise<void> {
  const tar = extract();
  const bounded = async function* (chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    for await (const chunk of chunks) {
      if (tally.tarBytes > tally.bytes + tally.entries * TAR_BYTES_PER_ENTRY + TAR_SLACK_BYTES) {
        throw badArtifact("expands far past the files that it holds", [layer.digest]);
      }
      tally.tarBytes += chunk.length;
      yield chunk;
    }
  };
  const decompress = layer.mediaType.endsWith("gzip") ? createGunzip() : new PassThrough();
  const feeding = pipeline(createReadStream(archive), decompress, bounded, tar as unknown as NodeJS.WritableStream);
  const outcomes = await Promise.allSettled([writeEntries(tar, root, tally), feeding]);
  const errors = outcomes.flatMap((outcome) => (outcome.status === "rejected" ? [outcome.reason as unknown] : []));
  if (errors.length === 0) return;
  throw (
    errors.find((error) => error instanceof SkillociError || (error instanceof Error && "syscall" in error)) ??
    badArtifact("has a layer that is not the tar archive that it claims", [`${layer.digest}: ${messageOf(errors[0])}`])
  );
}

async function writeEntries(tar: Extract, root: string, tally: Tally): Promise<void> {
  for await (const entry of tar) {
    const path = admit(entry.header, tally);
    if (path === undefined) {
      entry.resume();
      continue;
    }
    const mode = modeOf(entry.header.mode & 0o100 ? { executable: true } : {});
    try {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      await pipeline(entry as AsyncIterable<Buffer>, createWriteStream(join(root, path), { mode, flags: "wx" }));
    } catch (error) {
      if (hasCode(error, "ENAMETOOLONG")) throw badArtifact("holds a name that is too long", [path]);
      throw hasCode(error, "EEXIST", "ENOTDIR", "EISDIR") ? badArtifact("holds paths that collide", [path]) : error;
    }
  }
}

/** The path of a file to write. Folders are made for their files. */
function admit({ name, type, size }: Header, tally: Tally): string | undefined {
  within(++tally.entries, LIMITS.files, "files and folders");
  if (type === "directory" && size === 0) return undefined;
  if (type !== "file") throw badArtifact(`holds a ${type ?? "special file"}, not a regular file`, [name]);
  const path = name.replace(/^\.\//, "");
  const problem = pathProblem(path);
  if (problem) throw badArtifact(`holds a path that ${problem}`, [name]);
  tally.bytes += size;
  within(size, LIMITS.fileBytes, "bytes in one file");
  within(tally.bytes, LIMITS.totalBytes, "bytes");
  tally.paths.push(path);
  return path;
}

/** Some formats put everything in `payload/`, or in a folder named for the skill. */
function pastWrapper(root: string): string {
  const [only, ...others] = readdirSync(root, { withFileTypes: true });
  if (!only?.isDirectory() || others.length > 0) return root;
  const inner = join(root, only.name);
  return only.name === "payload" || existsSync(join(inner, "SKILL.md")) ? inner : root;
}

function within(amount: number, limit: number, unit: string): void {
  if (amount <= limit) return;
  throw new SkillociError("limit-exceeded", `The artifact holds more than ${limit} ${unit}`, {
    hint: "Ask its publisher to split it.",
  });
}

function badArtifact(problem: string, details: readonly string[]): SkillociError {
  return new SkillociError("bad-artifact", `The artifact ${problem}`, {
    details,
    hint: "Ask its publisher to pack it again, with only regular files under plain names.",
  });
}
