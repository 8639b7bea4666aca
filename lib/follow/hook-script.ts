import { isUtf8 } from "node:buffer";
import { existsSync, lstatSync, readFileSync, statSync } from "node:fs";
import type { Context } from "../context.ts";
import { readIfPresent } from "../support/files.ts";

/** Why a line cannot safely be added to a hook. */
export type Obstacle = "tracked" | "visible" | "outside" | "link" | "not-shell" | "not-executable";

const SHELL = /^#!\s*\S*\/(env\s+(-S\s*)?)?(a|ba|da|k|z)?sh(\s|$)/;
/** A script that hands its own text to another interpreter, which would choke on our line. */
const POLYGLOT = /\bexec\b.*\s"?\$\{?0\}?"?(\s|$)/m;

/** Empty unless a file is there. */
export function scriptAt(file: string): string {
  return existsSync(file) && statSync(file).isFile() ? readFileSync(file, "utf8") : "";
}

/** git and husky both give a script without a `#!` line to `sh`. */
export function obstacleIn(file: string, mustBeExecutable: boolean, { platform }: Context): Obstacle | undefined {
  const stats = lstatSync(file, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (stats.isSymbolicLink() || (stats.isFile() && stats.nlink > 1)) return "link";
  const bytes = stats.isFile() ? readIfPresent(file) : undefined;
  if (!bytes || !isUtf8(bytes) || bytes.includes(0)) return "not-shell";
  const text = bytes.toString();
  if ((text.startsWith("#!") && !SHELL.test(text)) || POLYGLOT.test(text)) return "not-shell";
  return mustBeExecutable && platform !== "win32" && !(stats.mode & 0o100) ? "not-executable" : undefined;
}
