import { existsSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Context } from "../../context.ts";
import { listIfPresent } from "../../support/files.ts";
import { testPattern } from "../../support/patterns.ts";
import { listOf } from "../../support/values.ts";
import { fieldOf, type ManagedFiles, readManagedFiles } from "../files.ts";
import type { ManagedHarness, ManagedServer, PluginPlace, ServerTarget, Stop } from "../model.ts";
import { matchesUrl } from "../url-pattern.ts";

const FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:\\Program Files\\ClaudeCode",
};
const SURFACES: Readonly<Record<string, string>> = { skills: "skills", commands: "skills", agents: "agents" };

export const claude: ManagedHarness = {
  id: "claude",
  unseen: "server-managed settings, a macOS configuration profile and the Windows registry",
  moreEvents: "SessionEnd PreCompact SubagentStart SubagentStop Notification PermissionRequest".split(" "),
  exported: (hooks) => ({ path: "etc/claude-code/managed-settings.d/skilloci.json", document: { hooks } }),

  async read(context) {
    const found = await filesOf(context);
    const file = join(folderOf(context), "managed-mcp.json");
    const exclusive = existsSync(file) ? { setting: "the exclusive list of servers", file } : undefined;
    return {
      ...found,
      files: [...found.files, ...(exclusive ? [file] : [])],
      allHooks: found.is("disableAllHooks", true),
      ownHooks: found.is("allowManagedHooksOnly", true) ?? pluginOnly(found, "hooks"),
      component: (component, plugin) =>
        plugin ? pluginStop(found, plugin) : SURFACES[component] ? pluginOnly(found, SURFACES[component]) : undefined,
      server(server, plugin) {
        const name = plugin ? `plugin:${plugin.name}:${server.name}` : server.name;
        const seen = server.launcher ? { command: server.launcher } : server.target;
        const remedy = server.launcher && `list ${JSON.stringify(server.launcher)}, which is all that Claude Code sees`;
        const unlisted = notAllowed(found, name, seen);
        return (
          exclusive ??
          (plugin ? undefined : pluginOnly(found, "mcp")) ??
          denied(found, name, seen) ??
          (unlisted && { ...unlisted, remedy }) ??
          bridgeNotAllowed(found, server)
        );
      },
    };
  },

  async launcherStop(server, context) {
    const found = await filesOf(context);
    // The launcher cannot always tell which harness started it, so what is denied is denied for all.
    return (
      denied(found, undefined, server.target) ?? (context.env.CLAUDECODE ? bridgeNotAllowed(found, server) : undefined)
    );
  },
};

function folderOf({ platform }: Context): string {
  return FOLDERS[platform] ?? "/etc/claude-code";
}

function filesOf(context: Context): Promise<ManagedFiles> {
  const main = join(folderOf(context), "managed-settings.json");
  const folder = join(folderOf(context), "managed-settings.d");
  return readManagedFiles("claude", [main, ...dropIns(folder)]);
}

function dropIns(folder: string): string[] {
  try {
    const names = listIfPresent(folder).filter((name) => /^[^.].*\.json$/.test(name));
    return names.sort().map((name) => join(folder, name));
  } catch {
    // Reading it fails too, and is reported.
    return [folder];
  }
}

function pluginOnly(found: ManagedFiles, surface: string): Stop | undefined {
  const all = found.all("strictPluginOnlyCustomization");
  if (all.at(-1)?.value === false) return undefined;
  return all.findLast(({ value }) => value === true || listOf(value).includes(surface));
}

function pluginStop(found: ManagedFiles, { name, marketplace, folder }: PluginPlace): Stop | undefined {
  const isOurs = (entry: unknown): boolean => {
    const pattern = fieldOf(entry, "pathPattern");
    if (typeof pattern === "string") return testPattern(pattern, folder) === true;
    return fieldOf(entry, "source") === "directory" && fieldOf(entry, "path") === folder;
  };
  const lists = ({ value }: { value: unknown }): boolean => listOf(value).some(isOurs);
  const known = found.all("strictKnownMarketplaces");
  const unlisted = known.some(lists) ? undefined : known.at(-1);
  const remedy = `add ${JSON.stringify({ source: "pathPattern", pathPattern: "/\\.agents/skilloci/" })} to it`;
  return (
    found.all("blockedMarketplaces").find(lists) ??
    (unlisted && { ...unlisted, remedy }) ??
    found.all("enabledPlugins").findLast(({ value }) => fieldOf(value, `${name}@${marketplace}`) === false)
  );
}

function denied(found: ManagedFiles, name: string | undefined, target: ServerTarget): Stop | undefined {
  const covers = (entry: unknown): boolean =>
    (name !== undefined && fieldOf(entry, "serverName") === name) || isTarget(entry, target, true);
  return found.all("deniedMcpServers").find(({ value }) => listOf(value).some(covers));
}

/** Once the list holds a command, a name no longer admits a local server. The same goes for URLs. */
function notAllowed(found: ManagedFiles, name: string, target: ServerTarget): Stop | undefined {
  const lists = found.all("allowedMcpServers");
  const entries = lists.flatMap(({ value }) => listOf(value));
  const exact = entries.filter((entry) => fieldOf(entry, "url" in target ? "serverUrl" : "serverCommand"));
  const isAllowed =
    exact.length > 0
      ? exact.some((entry) => isTarget(entry, target, false))
      : entries.some((entry) => fieldOf(entry, "serverName") === name);
  return isAllowed ? undefined : lists.at(-1);
}

/** Behind the launcher a remote server looks local, and would escape the list of URLs. */
function bridgeNotAllowed(found: ManagedFiles, { name, target }: ManagedServer): Stop | undefined {
  const entries = found.all("allowedMcpServers").flatMap(({ value }) => listOf(value));
  return "url" in target && entries.some((entry) => fieldOf(entry, "serverUrl"))
    ? notAllowed(found, name, target)
    : undefined;
}

function isTarget(entry: unknown, target: ServerTarget, loosely: boolean): boolean {
  if ("command" in target) return isDeepStrictEqual(fieldOf(entry, "serverCommand"), target.command);
  const pattern = fieldOf(entry, "serverUrl");
  return typeof pattern === "string" && matchesUrl(pattern, target.url, loosely);
}
