import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";

export const LOCKFILE_NAME = "skilloci.lock.json";
export const STATE_FOLDER = ".skilloci";
export const RECEIPT_PATH = join(STATE_FOLDER, "receipt.json");

/**
 * The nearest folder with a lockfile or an install, else the repository's root, else where the search began.
 * The launcher asks too, so this file imports nothing heavy.
 */
export function findRoot(start: string): string {
  for (let folder = start; ; folder = dirname(folder)) {
    const marks = [LOCKFILE_NAME, RECEIPT_PATH, ".git"];
    if (marks.some((mark) => existsSync(join(folder, mark)))) return folder;
    // Anyone can leave a lockfile in a folder such as /tmp.
    if (dirname(folder) === folder || statSync(dirname(folder)).mode & 0o1000) return start;
  }
}
