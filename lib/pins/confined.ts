// A bundle's code also runs before it is installed: to list a server's tools, and in packages' install scripts.
import { join } from "node:path";
import { installFolder, type PinnedServer, treeOf } from "../bundle/pins/match.ts";
import type { Context } from "../context.ts";
import { confinementLevel } from "../launch/confine/level.ts";
import type { ConfinedPart } from "../launch/confine/part.ts";
import { isSandboxRequired } from "../launch/policy.ts";
import type { PluginFolders } from "../launch/server/command.ts";
import type { Spawn } from "../launch/spawn.ts";
import type { Owner } from "../settings/resolve.ts";
import { readIfPresent } from "../support/files.ts";
import type { ToolJob } from "./tool.ts";

/** Without these, npm would fetch from the public registry in place of the company's. */
const NPM_SETTINGS = ["~/.npmrc"];
const FETCH_LOGINS = [
  "~/.netrc",
  "~/.git-credentials",
  "~/.config/git/credentials",
  "~/.local/share/uv/credentials",
  "~/.ssh/config",
  "~/.ssh/known_hosts",
];

/** The server gets what it would get from a harness, but that its project is a scratch folder. */
export function listingSpawn(
  { name: bundle, key }: Owner,
  { name, server, code }: PinnedServer,
  { root, data }: PluginFolders,
  context: Context,
): Promise<Spawn> {
  const access = server.type === "stdio" ? server.access : undefined;
  const packages = code && code.kind !== "image" ? [treeOf(installFolder(code, context))] : [];
  const project = access ? data : process.cwd();
  return confined(
    { bundle, key, isOneOff: true, part: `server:${name}`, access, project, code: [root, ...packages], data },
    context,
  );
}

/** Undefined for a step in which no package's code can run. */
export async function installSpawn(
  tool: string,
  args: readonly string[],
  job: ToolJob,
  hasLogins: boolean,
): Promise<Spawn | undefined> {
  const { owner, installScripts, isFetched, folder, context } = job;
  // uv builds a git source that the server names even without `installScripts`.
  const namesGit = (word: string): boolean =>
    word.endsWith(".txt") && String(readIfPresent(join(folder, word))).includes("git+");
  if (!owner || !(installScripts || args.some(namesGit)) || (tool === "uv" && args[0] !== "pip")) return undefined;
  const { NPM_CONFIG_USERCONFIG: upper, npm_config_userconfig: named = upper } = context.env;
  const given = [
    ...(tool === "npm" && !isFetched ? [...NPM_SETTINGS, ...(named ? [named] : [])] : []),
    ...(hasLogins || !installScripts ? FETCH_LOGINS : []),
  ];
  const start = await confined({ ...owner, project: context.cwd, code: [], data: folder, given }, context);
  // uv updates its cache by renaming links, which the sandbox gets wrong. Offline, it only reads there.
  const noCache = tool === "uv" && !context.offline && (await confinementLevel(context)).level === "sandbox";
  return (command, words, options) => start(command, noCache ? ["--no-cache", ...words] : words, options);
}

async function confined(part: Omit<ConfinedPart, "variables">, context: Context): Promise<Spawn> {
  const { confinedSpawn } = await import("../launch/confine/start.ts");
  return confinedSpawn({ ...part, variables: "all", needsSandbox: await isSandboxRequired("", context) }, context);
}
