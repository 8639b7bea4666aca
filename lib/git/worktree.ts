// The user's own repository. Repositories that skilloci fetches are in program.ts.
import { type SpawnSyncReturns, spawnSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import type { Context, Environment } from "../context.ts";
import { readIfPresent, realPathOf } from "../support/files.ts";

/** The git working tree that holds a folder. It is read from git's files, so that no git has to start. */
export interface WorkingTree {
  readonly top: string;
  /** This working tree's own git folder. */
  readonly gitFolder: string;
  /** The git folder that all the clone's working trees share. */
  readonly commonFolder: string;
  /** git's list of files to ignore in this clone alone. */
  readonly excludeFile: string;
}

/** Inside a git hook, these name the repository that called us. */
const REPOSITORY_VARIABLES =
  /^GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|NAMESPACE|SHALLOW_FILE|QUARANTINE_PATH|.*OBJECT_DIRECTOR.*|DEFAULT_HASH)$/;
const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;

/** Asks git about the repository around `folder`. It takes no lock, and starts no file monitor that the repository names. */
export function askGit(folder: string, args: readonly string[], { env }: Context): SpawnSyncReturns<string> {
  return spawnSync("git", ["-C", folder, "--no-optional-locks", "-c", "core.fsmonitor=false", ...args], {
    env: withoutRepositoryVariables(env),
    encoding: "utf8",
    maxBuffer: MAX_OUTPUT_BYTES,
    windowsHide: true,
  });
}

/** Undefined when git fails or is missing. */
export function gitOutput(folder: string, args: readonly string[], context: Context): string | undefined {
  const { status, stdout } = askGit(folder, args, context);
  return status === 0 ? stdout : undefined;
}

export function withoutRepositoryVariables(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !REPOSITORY_VARIABLES.test(name)));
}

export function isWorkingTreeTop(folder: string): boolean {
  return existsSync(join(folder, ".git"));
}

/** What a clone has checked out. Undefined for a folder that is no clone, also inside another repository. */
export function commitOfClone(folder: string, context: Context): string | undefined {
  return isWorkingTreeTop(folder) ? gitOutput(folder, ["rev-parse", "--verify", "HEAD"], context)?.trim() : undefined;
}

/** In a linked worktree or a submodule, `.git` is a file. */
export function isMainCheckoutTop(folder: string): boolean {
  return statSync(join(folder, ".git"), { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/** For a folder in a linked worktree, the top of the main checkout. */
export function mainCheckoutOf(folder: string): string | undefined {
  const tree = findWorkingTree(folder);
  return tree && tree.gitFolder !== tree.commonFolder ? dirname(tree.commonFolder) : undefined;
}

export function findWorkingTree(folder: string): WorkingTree | undefined {
  const marker = join(folder, ".git");
  const stats = statSync(marker, { throwIfNoEntry: false });
  // git too looks past a .git folder that is no repository.
  if (!stats || (stats.isDirectory() && !existsSync(join(marker, "HEAD"))))
    return dirname(folder) === folder ? undefined : findWorkingTree(dirname(folder));
  const gitFolder = stats.isDirectory() ? realPathOf(marker) : pointedAt(marker, "gitdir: ");
  if (!gitFolder || !existsSync(join(gitFolder, "HEAD"))) return undefined;
  const commonFolder = pointedAt(join(gitFolder, "commondir"), "") ?? gitFolder;
  return { top: folder, gitFolder, commonFolder, excludeFile: realPathOf(join(commonFolder, "info", "exclude")) };
}

/** The line of an ignore file in `folder` that matches this one path. */
export function ignorePattern(folder: string, path: string): string {
  const literal = relative(folder, path)
    .replaceAll(sep, "/")
    .replace(/[\\[\]*?]/g, "\\$&");
  return `/${literal.replace(/[\r\n]/g, "?").replace(/ $/, "[ ]")}`;
}

function pointedAt(file: string, prefix: string): string | undefined {
  const text = readIfPresent(file)?.toString().trim();
  return text?.startsWith(prefix) ? realPathOf(resolve(dirname(file), text.slice(prefix.length))) : undefined;
}
