import { existsSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import batchScript from "../../embedded/launcher.cmd?text";
import shellScript from "../../embedded/launcher.sh?text";
import type { Context } from "../context.ts";
import { pathsOf } from "../harness/detect.ts";
import { launcherPath, recordedFolders, searchPathFile } from "../launch/location.ts";
import { isInside, readIfPresent, writeAtomically } from "../support/files.ts";
import { shellWord } from "../support/programs.ts";
import { besideOwnScript, ownCommand } from "../support/runtime.ts";
import type { RenderedBundle } from "./render.ts";

export const LAUNCHER_PROBLEM = "`skilloci` is not on PATH, where the entries of files that a team shares look for it";
export const LAUNCHER_FIX = "Install skilloci for good: put its binary on PATH, or use `npm install --global`.";

// npx and `npm run` add these for one command only.
const TEMPORARY_FOLDER = /[\\/](_npx|dlx)[\\/]|[\\/]node_modules[\\/]\.bin[\\/]/;
const FOLDER_VARIABLES = ["SKILLOCI_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"];
const MAX_FOLDERS = 64;

export function needsLauncher({ code, desired }: RenderedBundle): boolean {
  return (
    code !== undefined ||
    desired.entries.some((entry) => "value" in entry && JSON.stringify(entry.value).includes("skilloci run"))
  );
}

/** Whether some entry can find skilloci only on PATH. A hook in a shared file also looks in the script's usual place. */
export function reliesOnPath({ desired }: RenderedBundle, { env, platform }: Context): boolean {
  const isUsual = platform !== "win32" && Boolean(env.SKILLOCI_HOME || !env.XDG_DATA_HOME);
  const entries = desired.entries
    .map((entry) => ("value" in entry ? JSON.stringify(entry.value) : ""))
    .filter((text) => !text.includes('"/bin/sh"'));
  const modules = desired.files.flatMap(({ path, from }) => (path.endsWith("-hooks.js") ? [String(from)] : []));
  return (
    entries.some((text) => /"skilloci[" ]/.test(text) && !(isUsual && text.includes("/bin/skilloci"))) ||
    modules.some((source) => !source.includes("const LAUNCHER"))
  );
}

/** Whether an entry that names no path finds skilloci. */
export function hasLauncher(context: Context): boolean {
  return pathsOf("skilloci", context).some((path) => !TEMPORARY_FOLDER.test(path) && existsSync(path));
}

/** The script that entries start, and the copy of the launcher that it may start. */
export function launcherFiles(context: Context): [script: string, copy: string] {
  const script = launcherPath(context);
  return [script, join(dirname(script), "launcher.cjs")];
}

/** Records where Node and skilloci are now, in the script that entries start. It writes only what differs. */
export function installLauncher(context: Context): void {
  const [script, copy] = launcherFiles(context);
  const [program, cli] = ownCommand();
  const programs = {
    recorded_binary: cli ? "" : lastingPathOf(program, context),
    recorded_node: cli ? program : "",
    recorded_cli: cli ?? "",
    copy,
  };
  // A harness that was started from the desktop does not have the variables of the user's shell.
  const folders = FOLDER_VARIABLES.flatMap((name) => {
    const value = context.env[name];
    return value ? [[name, resolve(context.cwd, value)] as const] : [];
  });
  // A synced home may have another path on the next machine.
  const word = (path: string): string =>
    path.startsWith(`${context.home}/`) ? `"$home"${shellWord(path.slice(context.home.length))}` : shellWord(path);
  const forShell = [
    `home=${shellWord(context.home)}`,
    `[ -f ${word(script)} ] || home=$HOME`,
    ...Object.entries(programs).map(([name, path]) => `${name}=${word(path)}`),
    ...folders.map(([name, path]) => `[ -n "$${name}" ] || export ${name}=${word(path)}`),
  ];
  // cmd.exe does not read the script as UTF-8, so it would garble an accent in the user's name.
  const set = ([name, path]: readonly [string, string]): string => {
    const [start, rest] = path.startsWith(context.home)
      ? ["%USERPROFILE%", path.slice(context.home.length)]
      : ["", path];
    return `set "${name}=${start}${rest.replaceAll("%", "%%")}"`;
  };
  const forBatch = [
    ...Object.entries(programs).map(set),
    ...folders.map((one) => `if not defined ${one[0]} ${set(one)}`),
  ];

  const small = besideOwnScript("launcher.cjs");
  keep(copy, small && readIfPresent(small));
  keep(searchPathFile(context), searchFolders(context).join("\n"));
  keep(script, withLines(shellScript, forShell), 0o777);
  if (context.platform === "win32") keep(`${script}.cmd`, withLines(batchScript, forBatch).replaceAll("\n", "\r\n"));
}

/** A package manager links a folder of PATH to one version's file, and an upgrade deletes that file. */
function lastingPathOf(binary: string, context: Context): string {
  const paths = [
    ...recordedFolders(context).map((folder) => join(folder, "skilloci")),
    ...pathsOf("skilloci", context),
  ];
  return paths.find((path) => isAbsolute(path) && existsSync(path) && realpathSync(path) === binary) ?? binary;
}

function withLines(script: string, lines: readonly string[]): string {
  return script.replaceAll("\r\n", "\n").replace(/^.*\{recorded\}$/m, () => lines.join("\n"));
}

/** Earlier folders stay, since a pull from a git hook may have a bare PATH. A project's own serve no other project. */
function searchFolders(context: Context): string[] {
  const isProjects = (folder: string): boolean => !isInside(context.cwd, context.home) && isInside(context.cwd, folder);
  const now = pathsOf("skilloci", context)
    .filter((path) => isAbsolute(path) && !TEMPORARY_FOLDER.test(path) && !isProjects(path))
    .map((path) => dirname(path));
  const earlier = recordedFolders(context);
  const folders = now.every((folder) => earlier.includes(folder) || !existsSync(folder))
    ? earlier
    : [...now, ...earlier];
  return [...new Set(folders)].filter((folder) => existsSync(folder)).slice(0, MAX_FOLDERS);
}

function keep(path: string, content: Buffer | string | undefined, mode?: number): void {
  if (content !== undefined && !readIfPresent(path)?.equals(Buffer.from(content))) writeAtomically(path, content, mode);
}
