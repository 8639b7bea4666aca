import { posix } from "node:path";
import { LIMITS } from "./limits.ts";
import type { FileEntry, Skill } from "./model.ts";

/** Names of bundles, skills and servers: they become folder names, config keys and launcher arguments. */
export const NAME_PATTERN = /^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$/;
/** The narrower rule of the Agent Skills specification. */
export const SPECIFIED_NAME = /^(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*$/;

const WINDOWS_DEVICE = /(^|\/)(con|prn|aux|nul|conin\$|conout\$|com[0-9¹²³]|lpt[0-9¹²³]) *(\.[^/]*)?(\/|$)/i;
const GIT_FOLDER = /(^|\/)(\.git|git~1)(\/|$)/i;

/** Nearly every path is like this, and needs few of the checks. */
const PLAIN_PATH = /^[\w-]+(?:[./][\w-]+)*$/;

/** Why a path could not be written safely on every system, if it could not. */
export function pathProblem(path: string): string | undefined {
  if (path.length <= LIMITS.pathBytes && PLAIN_PATH.test(path) && !WINDOWS_DEVICE.test(path)) return undefined;
  if (/(^|\/)\.{0,2}(\/|$)/.test(path)) return "is absolute or has an empty, `.` or `..` part";
  if (/[\p{Cc}\p{Cs}]/u.test(path)) return "holds a control character";
  if (/[\\:*?"<>|]/.test(path)) return 'holds one of \\ : * ? " < > |, which Windows refuses';
  if (/[. ](\/|$)/.test(path)) return "has a part that ends in a dot or a space, which Windows drops";
  if (WINDOWS_DEVICE.test(path)) return "has a name that Windows reserves";
  if (GIT_FOLDER.test(path.replace(/\p{Cf}/gu, ""))) return "is inside .git";
  if (Buffer.byteLength(path) > LIMITS.pathBytes) return `is longer than ${LIMITS.pathBytes} bytes`;
  return undefined;
}

/** The name as a file system that ignores case and Unicode form sees it. */
export function foldPath(path: string): string {
  return /^[ -~]*$/.test(path) ? path.toLowerCase() : path.normalize("NFC").toUpperCase().toLowerCase();
}

/** Pairs of files or folders that are one on some file system, or where a file is also a folder. */
export function collisions(paths: Iterable<string>): [string, string][] {
  const seen = new Map<string, string>();
  const found: [string, string][] = [];
  for (const path of paths) {
    for (let end = path.length; end > 0; end = path.lastIndexOf("/", end - 1)) {
      const name = path.slice(0, end);
      const spelling = end === path.length ? name : `${name}/`;
      const key = foldPath(name);
      const earlier = seen.get(key);
      if (earlier === undefined) {
        seen.set(key, spelling);
        continue;
      }
      if (earlier !== spelling || end === path.length) found.push([earlier, spelling]);
      break;
    }
  }
  return found;
}

export function pathInSkill(skill: Skill, name: string): string {
  return skill.path === "." ? name : `${skill.path}/${name}`;
}

/** The entries below a folder, found by bisection: `files` is sorted by path. */
export function filesUnder<Entry extends Pick<FileEntry, "path">>(
  files: readonly Entry[],
  folder: string,
): readonly Entry[] {
  if (folder === ".") return files;
  // "0" follows "/" in code-unit order.
  return files.slice(firstAtOrAfter(files, `${folder}/`), firstAtOrAfter(files, `${folder}0`));
}

export function findFile<Entry extends Pick<FileEntry, "path">>(
  files: readonly Entry[],
  path: string,
): Entry | undefined {
  const entry = files[firstAtOrAfter(files, path)];
  return entry?.path === path ? entry : undefined;
}

function firstAtOrAfter(files: readonly Pick<FileEntry, "path">[], path: string): number {
  let [low, high] = [0, files.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((files[middle]?.path ?? "") < path) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A manifest's `./skills/` or `skills\a` as a path of the tree; `.` is the root. */
export function cleanPath(written: string): string {
  return posix.normalize(written.replaceAll("\\", "/")).replace(/(.)\/$/, "$1");
}
