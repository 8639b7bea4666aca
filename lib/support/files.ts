import {
  closeSync,
  fsyncSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  type WriteFileOptions,
  writeFileSync,
} from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { hasCode, SkillociError } from "../errors.ts";

export function readIfPresent(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return undefined;
    if (!hasCode(error, "EISDIR")) throw error;
    throw new SkillociError("invalid-input", `${path} is a folder, where a file is expected`, {
      hint: "Check that path.",
    });
  }
}

export function listIfPresent(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return [];
    throw error;
  }
}

const UTF8 = new TextDecoder();

/** UTF-8, without its byte-order mark. */
export function textOf(bytes: Uint8Array): string {
  return UTF8.decode(bytes);
}

/** The same text whatever line endings an editor or a checkout gave it. */
export function plainTextOf(bytes: Uint8Array): string {
  return textOf(bytes).replace(/(?<!\r)\r+\n/g, "\n");
}

/** A reader sees the old file or the new one, never a part, even after a power cut. */
export function writeAtomically(path: string, data: Uint8Array | string, mode = 0o666, stageIn = dirname(path)): void {
  replaceFile(path, data, { mode, flush: true }, stageIn);
  flush(dirname(path));
}

/** For what can be fetched or made again, and so is not worth waiting for the disk. */
export function writeReplaceable(path: string, data: Uint8Array | string, mode = 0o666): void {
  replaceFile(path, data, { mode }, dirname(path));
}

/** Waits until a file, or a folder's list of names, is on the disk. Not every system can do that. */
export function flush(path: string): void {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, process.platform === "win32" ? "r+" : "r");
    fsyncSync(descriptor);
  } catch (error) {
    if (hasCode(error, "EIO", "ENOSPC", "EDQUOT")) throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

function replaceFile(path: string, data: Uint8Array | string, options: WriteFileOptions, stageIn: string): void {
  mkdirSync(dirname(path), { recursive: true });
  const staged = join(stageIn, `${basename(path)}.${crypto.randomUUID()}.tmp`);
  try {
    writeFileSync(staged, data, options);
    move(staged, path);
  } catch (error) {
    rmSync(staged, { force: true });
    throw error;
  }
}

/** Renames. Windows refuses while a scanner or an editor has the file open, so there it tries for two seconds. */
export function move(from: string, to: string, platform: NodeJS.Platform = process.platform): void {
  for (let triesLeft = platform === "win32" ? 40 : 0; ; triesLeft--) {
    try {
      renameSync(from, to);
      return;
    } catch (error) {
      if (triesLeft === 0 || !hasCode(error, "EPERM", "EACCES", "EBUSY")) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
    }
  }
}

/** Retries, because a scanner on Windows holds new files open for a moment. */
export function removeTree(path: string): void {
  rmSync(path, { recursive: true, force: true, maxRetries: 10 });
}

/** Like realpath, for a path that need not exist yet. */
export function realPathOf(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (!hasCode(error, "ENOENT", "ENOTDIR") || dirname(path) === path) throw error;
  }
  const parent = realPathOf(dirname(path));
  const parentStats = lstatSync(parent, { throwIfNoEntry: false });
  if (parentStats && !parentStats.isDirectory()) {
    throw new SkillociError("conflict", `${parent} is a file, where a folder is needed`, {
      hint: "Move it away, then run the command again.",
    });
  }
  const located = join(parent, basename(path));
  const dangling = lstatSync(located, { throwIfNoEntry: false })?.isSymbolicLink();
  return dangling ? realPathOf(resolve(parent, readlinkSync(located))) : located;
}

/** True for the folder itself too. Compares names only: resolve links first. */
export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** The same for paths in a source or a commit, which have `/`, and `.` for the top. */
export function isWithin(folder: string, path: string): boolean {
  return folder === "." || path === folder || path.startsWith(`${folder}/`);
}
