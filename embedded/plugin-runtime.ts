// A native plugin runs without skilloci, so it carries the launcher's own code. What the bundle says stays data.
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Sourced } from "../lib/bundle/model.ts";
import { fillTemplate } from "../lib/bundle/placeholders.ts";
import { asVariableName, namedBy, OPTION_PREFIX, ofSource } from "../lib/bundle/settings.ts";
import { offerDataFolder } from "../lib/launch/data-folder.ts";
import { callsOf, decide, type NamedHook } from "../lib/launch/hook/call.ts";
import type { Payload } from "../lib/launch/hook/protocol.ts";
import { combine, failureOf, type Verdict } from "../lib/launch/hook/verdict.ts";
import { withFolders } from "../lib/launch/location.ts";
import type { PluginData } from "../lib/plugin/packagings/hooks.ts";
import type { CarriedSetting } from "../lib/plugin/settings.ts";
import { withValues } from "../lib/settings/hook-line.ts";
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

export async function runPluginHooks(plugin: Plugin, hooks: readonly NamedHook[], payload: Payload): Promise<Verdict> {
  const { name, protocol, root, data } = plugin;
  const env = withFolders(process, [dirname(process.execPath)]);
  const failures: Verdict[] = [];
  const calls = callsOf(hooks, payload, protocol, plugin.serverNames).flatMap(({ hook, payloads }) => {
    const unset = ofSource(plugin.settings ?? [], hook).find(
      (setting) => setting.required && namedBy(hook).includes(setting.name) && !valueFor(setting),
    );
    if (!unset) return { hook: withValues(hook, valuesFor(plugin, hook)), payloads };
    failures.push(failureOf(hook, `The hook ${hook.name} of ${name} needs ${unset.variable}, which is not set.`));
    return [];
  });
  const verdict = await decide(calls, payload, {
    bundle: name,
    protocol,
    environmentOf: (hook) => ({
      root: join(root, hook.origin ?? ""),
      data,
      env: { ...env, ...valuesFor(plugin, hook) },
      cwd: process.cwd(),
    }),
  });
  return failures.length > 0 ? combine([...failures, verdict]) : verdict;
}

function valueFor(setting: CarriedSetting): string | undefined {
  return process.env[setting.variable] || setting.default;
}

function valuesFor({ settings = [] }: Plugin, hook: Sourced): Record<string, string | undefined> {
  return Object.fromEntries(
    ofSource(settings, hook).map((setting) => [OPTION_PREFIX + asVariableName(setting.name), valueFor(setting)]),
  );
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
