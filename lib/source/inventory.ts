import { createHash } from "node:crypto";
import { closeSync, openSync, readFileSync, readSync } from "node:fs";
import { LIMITS } from "../bundle/limits.ts";
import type { Bundle, FileEntry } from "../bundle/model.ts";
import { findFile } from "../bundle/paths.ts";
import { SkillociError } from "../errors.ts";
import { sha256 } from "../support/digest.ts";
import { tooManyFiles } from "./listing.ts";
import type { Tree, TreeFile } from "./tree.ts";

const PIECE_BYTES = 1024 * 1024;
/** A source up to this size is read once. A larger one is read again when needed, so memory stays flat. */
const KEPT_BYTES = 48 * 1024 * 1024;

export interface SourceInventory extends Pick<Bundle, "files" | "read" | "stream"> {
  /** A file's bytes for a quick look, valid until the next call. `read` and `stream` notice a later change. */
  peek(path: string): Buffer;
}

/** Hashes the files and gives access to the same bytes. `replaced` holds content that stands in for a file's own. */
export function takeInventory(tree: Tree, replaced: ReadonlyMap<string, Buffer>): SourceInventory {
  const keepsAll = checkLimits(tree) <= KEPT_BYTES;
  const made = tree.files.flatMap(({ path, content }) => (content ? [[path, content] as const] : []));
  const kept = new Map([...made, ...replaced]);
  const scratch = Buffer.allocUnsafe(PIECE_BYTES);
  const locate = (path: string): TreeFile => {
    const file = tree.get(path);
    if (!file) throw new SkillociError("unexpected", `${path} is not in the bundle`);
    return file;
  };
  const peek = (path: string): Buffer =>
    kept.get(path) ?? readSmall(locate(path), scratch) ?? readFileSync(locate(path).location);

  const files = tree.files.map((file): FileEntry => {
    const bytes = kept.get(file.path) ?? readSmall(file, scratch);
    if (bytes && keepsAll) kept.set(file.path, Buffer.from(bytes));
    const entry = { path: file.path, size: bytes?.length ?? file.size, sha256: bytes ? sha256(bytes) : hashOf(file) };
    return file.executable ? { ...entry, executable: true } : entry;
  });

  const requireUnchanged = (path: string, hex: string): void => {
    if (hex !== findFile(files, path)?.sha256) throw changed(path);
  };
  const read = (path: string): Buffer => {
    const bytes = kept.get(path) ?? readFileSync(locate(path).location);
    if (!kept.has(path)) requireUnchanged(path, sha256(bytes));
    return bytes;
  };
  function* stream(path: string): Generator<Buffer> {
    const { size, location } = locate(path);
    if (kept.has(path) || size < PIECE_BYTES) return yield read(path);
    const hash = createHash("sha256");
    for (const piece of piecesOf(location, () => Buffer.allocUnsafe(PIECE_BYTES))) {
      hash.update(piece);
      yield piece;
    }
    requireUnchanged(path, hash.digest("hex"));
  }
  return { files, read, stream, peek };
}

/** The whole file, in the given buffer, if it fits. */
function readSmall({ path, location, size }: TreeFile, buffer: Buffer): Buffer | undefined {
  if (size >= buffer.length) return undefined;
  const descriptor = openSync(location, "r");
  try {
    let length = 0;
    for (let added = -1; added !== 0 && length < Math.max(size, 1); length += added) {
      added = readSync(descriptor, buffer, length, buffer.length - length, length);
    }
    if (length !== size) throw changed(path);
    return buffer.subarray(0, size);
  } finally {
    closeSync(descriptor);
  }
}

function changed(path: string): SkillociError {
  return new SkillociError("invalid-input", `${path} changed while it was being read`, {
    hint: "Run the command again.",
  });
}

/** Whether two folders hold the same files. */
export function sameContent(tree: Tree, first: string, second: string): boolean {
  const [ours, theirs] = [tree.under(first), tree.under(second)];
  const isSame = (a: TreeFile, b: TreeFile | undefined): boolean =>
    a.path.slice(first.length) === b?.path.slice(second.length) &&
    a.size === b.size &&
    (a.location === b.location || hashOf(a) === hashOf(b));
  return ours.length === theirs.length && ours.every((file, index) => isSame(file, theirs[index]));
}

/** Gives the total size. */
function checkLimits({ root, files }: Tree): number {
  if (files.length > LIMITS.files) throw tooManyFiles(root);
  const hint = "Leave large files out with .gitignore, or split the source into several bundles.";
  const large = files.find(({ size }) => size > LIMITS.fileBytes);
  if (large) {
    throw new SkillociError("limit-exceeded", `${large.path} is larger than ${LIMITS.fileBytes / 2 ** 30} GiB`, {
      hint,
    });
  }
  const total = files.reduce((sum, { size }) => sum + size, 0);
  if (total > LIMITS.totalBytes) {
    throw new SkillociError("limit-exceeded", `${root} holds more than ${LIMITS.totalBytes / 2 ** 30} GiB`, { hint });
  }
  return total;
}

function hashOf({ location, size }: TreeFile): string {
  const hash = createHash("sha256");
  const buffer = Buffer.allocUnsafe(Math.min(size + 1, PIECE_BYTES));
  for (const piece of piecesOf(location, () => buffer)) hash.update(piece);
  return hash.digest("hex");
}

function* piecesOf(location: string, nextBuffer: () => Buffer): Generator<Buffer> {
  const descriptor = openSync(location, "r");
  try {
    for (;;) {
      const buffer = nextBuffer();
      const length = readSync(descriptor, buffer);
      if (length === 0) return;
      yield buffer.subarray(0, length);
    }
  } finally {
    closeSync(descriptor);
  }
}
