import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Context, Environment } from "../context.ts";
import { ownNode } from "../support/runtime.ts";

/** The script that `pull` keeps beside the store. Its path outlasts any one Node or skilloci. */
export function launcherPath({ dirs }: Pick<Context, "dirs">): string {
  return join(dirname(dirs.store), "bin", "skilloci");
}

/** Holds the folders of the PATH that `pull` had, one a line. */
export function searchPathFile(context: Context): string {
  return join(dirname(launcherPath(context)), "search-path");
}

export function recordedFolders(context: Context): string[] {
  const file = searchPathFile(context);
  return existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
}

/** A harness that was started from the desktop has a bare PATH, on which a hook or server would miss its programs. */
export function withSearchPath(context: Context): Environment {
  const node = ownNode();
  return withFolders(context, [...(node ? [dirname(node)] : []), ...recordedFolders(context)]);
}

/** The folders go last, so that they never hide the user's choice. */
export function withFolders(
  { env, platform }: Pick<Context, "env" | "platform">,
  more: readonly string[],
): Environment {
  const windows = platform === "win32";
  const key = (windows && Object.keys(env).find((name) => /^path$/i.test(name))) || "PATH";
  const separator = windows ? ";" : ":";
  return { ...env, [key]: [...new Set([...(env[key]?.split(separator) ?? []), ...more])].join(separator) };
}
