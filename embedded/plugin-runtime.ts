// A native plugin runs without skilloci, so it carries the launcher's own code. What the bundle says stays data.
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { fillTemplate } from "../lib/bundle/placeholders.ts";
import { offerDataFolder } from "../lib/launch/data-folder.ts";
import { callsOf, decide, type NamedHook } from "../lib/launch/hook/call.ts";
import type { Payload } from "../lib/launch/hook/protocol.ts";
import { combine, type Verdict } from "../lib/launch/hook/verdict.ts";
import { withFolders } from "../lib/launch/location.ts";
import type { PluginData } from "../lib/plugin/packagings/hooks.ts";
import type { RunHooks } from "./harness-module.ts";

export interface Plugin extends PluginData {
  readonly root: string;
  readonly data: string;
}

/** `url` is that of a module in the format's folder, two levels below the plugin's root. */
export function openPlugin<More>(url: string, data?: string): Plugin & More {
  const folder = dirname(fileURLToPath(url));
  const plugin = JSON.parse(readFileSync(join(folder, "data.json"), "utf8")) as PluginData & More;
  const share = process.env.XDG_DATA_HOME || join(homedir(), ".local", "share");
  return { ...plugin, root: join(folder, "..", ".."), data: data || join(share, "plugin-data", plugin.name) };
}

export function runPluginHooks(plugin: Plugin, hooks: readonly NamedHook[], payload: Payload): Promise<Verdict> {
  const { name, protocol, root, data } = plugin;
  const env = withFolders(process, [dirname(process.execPath)]);
  return decide(callsOf(hooks, payload, protocol, plugin.serverNames), payload, {
    bundle: name,
    protocol,
    environmentOf: ({ origin = "" }) => ({ root: join(root, origin), data, env, cwd: process.cwd() }),
  });
}

/** For a harness whose hooks are code, which runs them in its own process. */
export function connect(url: string): RunHooks {
  const plugin = openPlugin(url);
  return async (on, payload) => {
    const hooks = plugin.hooks.filter((hook) => hook.on === on);
    return combine([
      { text: on === "session-start" ? plugin.router : undefined },
      await runPluginHooks(plugin, hooks, payload),
    ]);
  };
}

/** Fills the placeholders of a server's text. */
export function fill(template: string, { root, data }: Plugin): string {
  return fillTemplate(template, ({ variable, fallback = "" }) => {
    if (variable === "PLUGIN_ROOT") return root;
    return variable === "PLUGIN_DATA" ? offerDataFolder(data) : process.env[variable] || fallback;
  });
}

export function mapValues(values: Readonly<Record<string, string>>, change: (text: string) => string): object {
  return Object.fromEntries(Object.entries(values).map(([key, text]) => [key, change(text)]));
}
