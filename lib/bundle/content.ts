import { constants, copyFileSync, createWriteStream, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { sha256 } from "../support/digest.ts";
import { FileWriter } from "../support/file-writer.ts";
import { compareText } from "../support/json.ts";
import type { Bundle, BundleIndex, FileEntry, GeneratedFile } from "./model.ts";

/** A small file arrives whole and checked. A large one throws before its end if it is wrong. */
export type FileData = Buffer | AsyncIterable<Buffer>;
export type FileVisitor = (entry: FileEntry, data: FileData) => void | Promise<void>;

/** Shows a visitor every file of an inventory once, in no fixed order. */
export type Content = (visit: FileVisitor) => Promise<void>;

export const SMALL_FILE_BYTES = 1024 * 1024;

export function contentOf(bundle: Bundle): Content {
  return async (visit) => {
    for (const entry of bundle.files) {
      const pieces = async function* (): AsyncIterable<Buffer> {
        yield* bundle.stream(entry.path);
      };
      await visit(entry, entry.size <= SMALL_FILE_BYTES ? bundle.read(entry.path) : pieces());
    }
  };
}

/** Writes each file to the new paths that `destinationsOf` gives it, if any. */
export async function extract(
  content: Content,
  destinationsOf: (entry: FileEntry) => readonly string[],
): Promise<void> {
  const folders = new Set<string>();
  const writer = new FileWriter();
  try {
    await content((entry, data) => {
      const destinations = destinationsOf(entry);
      for (const folder of destinations.map((path) => dirname(path))) {
        if (!folders.has(folder)) mkdirSync(folder, { recursive: true });
        folders.add(folder);
      }
      const mode = modeOf(entry);
      return Buffer.isBuffer(data) ? writer.create(destinations, data, mode) : writeLarge(data, destinations, mode);
    });
  } finally {
    await writer.end();
  }
}

async function writeLarge(
  data: AsyncIterable<Buffer>,
  [first, ...others]: readonly string[],
  mode: number,
): Promise<void> {
  if (!first) return;
  await pipeline(data, createWriteStream(first, { mode, flags: "wx" }));
  for (const path of others) copyFileSync(first, path, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
}

/** Before the umask. */
export function modeOf(file: { readonly executable?: true }): number {
  return file.executable ? 0o777 : 0o666;
}

export function indexOf(bundle: Bundle): BundleIndex {
  const { name, version, description, license, author, homepage, repository, keywords } = bundle;
  const { components, pins, origins, files } = bundle;
  const metadata = { name, version, description, license, author, homepage, repository, keywords };
  return { ...metadata, components, pins, ...(origins && { origins }), files };
}

export function inventoryOf(files: readonly GeneratedFile[]): FileEntry[] {
  return files
    .map(({ path, content, executable }) => ({
      path,
      size: content.length,
      sha256: sha256(content),
      ...(executable && { executable }),
    }))
    .sort((a, b) => compareText(a.path, b.path));
}
