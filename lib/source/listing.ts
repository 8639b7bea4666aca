import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import ignore, { type Ignore } from "ignore";
import { LIMITS } from "../bundle/limits.ts";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { findWorkingTree, gitOutput, isWorkingTreeTop } from "../git/worktree.ts";
import { looksExecutable } from "../support/executable.ts";
import { textOf } from "../support/files.ts";

/** A file or link that is not ignored. */
export interface ListedFile {
  /** Relative, with `/`. */
  readonly path: string;
  /** Absolute. */
  readonly location: string;
  readonly size: number;
  readonly executable: boolean;
  /** A program that git has as a plain file, which is how `git add` records every new file on Windows. */
  readonly lacksBit?: true;
  /** True for every file where git tracks nothing. */
  readonly tracked: boolean;
  /** `text` is a link that git checked out as a file that holds the target, as it does on Windows. */
  readonly link?: "real" | "text";
}

const DEBRIS =
  /(^|\/)(\.git|\.hg|\.svn|\.skilloci|\.agents\/skilloci|node_modules|__pycache__|__MACOSX|\.venv|\.DS_Store|Thumbs\.db|desktop\.ini|\._[^/]*)(\/|$)/;
const GIT_LINE = /^(?:\? |. (\d{6}) \S+ \d\t)(.+?)\/?$/s;
const [GIT_EXECUTABLE, GIT_LINK] = ["100755", "120000"];

/** `known` gives each file's git mode, for a folder that is no repository. */
export function listFolder(folder: string, context: Context, known?: ReadonlyMap<string, string>): ListedFile[] {
  const modes = known ?? listByGit(folder, context);
  const tracksAny = [...(modes?.values() ?? [])].some((mode) => mode !== undefined);
  let bitsAreReal = context.platform === "win32" ? false : undefined;
  const listed: ListedFile[] = [];
  for (const path of modes?.keys() ?? walk(folder)) {
    if (DEBRIS.test(path)) continue;
    const location = join(folder, path);
    const stats = lstatSync(location, { throwIfNoEntry: false });
    const mode = modes?.get(path);
    const tracked = mode !== undefined || !tracksAny;
    if (!stats && path.includes("\uFFFD")) {
      throw new SkillociError("invalid-input", `The name of ${location} is not UTF-8`, { hint: "Rename the file." });
    }
    if (stats?.isDirectory()) {
      // A submodule, or another repository.
      for (const inner of isWorkingTreeTop(location) ? listFolder(location, context) : []) {
        listed.push({ ...inner, path: `${path}/${inner.path}`, tracked: tracked && inner.tracked });
      }
    } else if (stats?.isSymbolicLink() || (stats && mode === GIT_LINK && isLinkText(location))) {
      const link = stats.isSymbolicLink() ? "real" : "text";
      listed.push({ path, location, size: 0, executable: false, tracked, link });
    } else if (stats?.isFile()) {
      const onDisk = context.platform !== "win32" && (stats.mode & 0o100) !== 0;
      if (onDisk && mode && mode !== GIT_EXECUTABLE) {
        bitsAreReal ??= gitOutput(folder, ["config", "--bool", "core.fileMode"], context)?.trim() !== "false";
      }
      const isProgram = context.platform === "win32" && !known && mode !== GIT_EXECUTABLE && looksExecutable(location);
      const executable = mode ? mode === GIT_EXECUTABLE || (onDisk && bitsAreReal === true) : onDisk || isProgram;
      const lacksBit = isProgram && !executable;
      listed.push({ path, location, size: stats.size, executable, tracked, ...(lacksBit && { lacksBit }) });
    }
  }
  return listed;
}

export function tooManyFiles(folder: string): SkillociError {
  return new SkillociError("limit-exceeded", `${folder} holds more than ${LIMITS.files} files`, {
    hint: "Name the folder that holds the skills, or list the rest in .gitignore.",
  });
}

function isLinkText(location: string): boolean {
  return lstatSync(location).size <= LIMITS.pathBytes && !readFileSync(location).includes("\n");
}

/** Each path that git does not ignore, with its mode if it is tracked. */
function listByGit(folder: string, context: Context): Map<string, string | undefined> | undefined {
  const tree = findWorkingTree(folder);
  if (!tree) return undefined;
  const output = gitOutput(folder, ["ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard"], context);
  if (output === undefined && existsSync(join(tree.gitFolder, "index"))) {
    context.warn(`git could not list ${folder}, so files that it does not track are read too`);
  }
  const modes = new Map<string, string | undefined>();
  for (const line of output?.split("\0") ?? []) {
    const [, mode, path] = GIT_LINE.exec(line) ?? [];
    if (path && path !== ".") modes.set(path, mode);
  }
  return modes.size > 0 ? modes : undefined;
}

type IgnoreFile = readonly [prefix: string, patterns: Ignore];

function walk(root: string): string[] {
  const paths: string[] = [];
  const visit = (prefix: string, inherited: readonly IgnoreFile[]): void => {
    const entries = readdirSync(join(root, prefix), { withFileTypes: true });
    const rules = [...inherited];
    if (entries.some((entry) => entry.name === ".gitignore" && entry.isFile())) {
      const patterns = textOf(readFileSync(join(root, prefix, ".gitignore")));
      rules.unshift([prefix, ignore({ ignoreCase: false, allowRelativePaths: true }).add(patterns)]);
    }
    for (const entry of entries) {
      const path = prefix + entry.name + (entry.isDirectory() ? "/" : "");
      if (DEBRIS.test(entry.name) || isIgnored(path, rules)) continue;
      if (entry.isDirectory()) visit(path, rules);
      else if (paths.push(path) > LIMITS.files) throw tooManyFiles(root);
    }
  };
  visit("", []);
  return paths;
}

/** The nearest .gitignore with a matching pattern decides. */
function isIgnored(path: string, rules: readonly IgnoreFile[]): boolean {
  for (const [prefix, patterns] of rules) {
    const { ignored, unignored } = patterns.test(path.slice(prefix.length));
    if (ignored || unignored) return ignored;
  }
  return false;
}
