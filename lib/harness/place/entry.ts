import * as v from "valibot";
import type { DesiredEntry } from "../../install/desired.ts";
import { launcherPath } from "../../launch/location.ts";
import { textOf } from "../../support/files.ts";
import type { Json } from "../../support/json.ts";
import { validate } from "../../support/validate.ts";
import type { AdapterEntry } from "../adapter/format.ts";
import { entriesOf } from "../adapter/hook-entries.ts";
import type { ModuleHook } from "../adapter/hook-module.ts";
import { launchOf, serverWords } from "../adapter/launcher-words.ts";
import { hookFiles } from "../locations.ts";
import { flag, optional, template } from "../profile-fields.ts";
import { type ChosenFile, chooseFile } from "./config-choice.ts";
import { hidingWarning, type Installation, inFile, type Placed } from "./placement.ts";
import { windowsServer } from "./windows-server.ts";

const planSchema = v.object({
  args: v.array(v.pipe(v.string(), v.regex(/^(\w+|\{positions\})$/))),
  template,
  hooks: v.array(
    v.object({
      position: optional(v.number()),
      matcher: optional(v.string()),
      guards: flag,
      seconds: optional(v.number()),
    }),
  ),
  keys: optional(template),
  handler: optional(template),
  refusal: optional(template),
  regex: flag,
  cmd: flag,
});

const MODULE_HOOKS = /(?<=^const HOOKS = )\[\n[\s\S]*?\n\](?=;$)/m;
const MODULE_CALL = /(?<=^const runHooks = skilloci\.connect\(HOOKS, LAUNCHER, ).*(?=\);$)/m;

/** Gives a hook or server entry its config file. */
export function placeEntry(given: AdapterEntry, site: Installation): Placed[] {
  const { component, slot, name } = given;
  const { hooks, mcpServers } = site.profile;
  const isServer = slot === "servers";
  const config = chooseFile(isServer ? (mcpServers?.files ?? []) : hookFiles(site.profile), site, site.occupancy);
  if (!config) return [];
  const list = isServer ? mcpServers?.list : hooks?.channel === "config" && hooks.list;
  const server = isServer ? placeServer(given.value, site, config) : undefined;
  return (server ? [server.value] : hookValues(given, site, config)).map((value) => {
    const entry: DesiredEntry = {
      ...inFile(config),
      kind: isServer && !list ? "key" : "item",
      at: [...(config.at ?? []), ...(list ? [] : [name])],
      value,
      ...(isServer && mcpServers?.mayLose && { mayLose: mcpServers.mayLose }),
    };
    return { component, where: config.file, entry, warning: hidingWarning(config, site) ?? server?.warning };
  });
}

export function hookPlanOf({ value }: AdapterEntry, { profile }: Installation): v.InferOutput<typeof planSchema> {
  return validate(planSchema, value, { what: `The adapter for ${profile.id}`, code: "bad-artifact" });
}

/** The positions of the hooks that are no guards. */
export function unguardedHooks(site: Installation): number[] {
  return site.index.entries
    .flatMap((entry) => (entry.component === "hooks" ? hookPlanOf(entry, site).hooks : []))
    .flatMap(({ position, guards }) => (guards ? [] : (position ?? [])));
}

/** The hooks that a module serves, and the launcher's arguments. */
export function moduleCallOf(source: string): { args: string[]; hooks: ModuleHook[] } {
  const { args } = JSON.parse(MODULE_CALL.exec(source)?.[0] ?? '{"args":[]}') as { args: string[] };
  return { args, hooks: JSON.parse(MODULE_HOOKS.exec(source)?.[0] ?? "[]") as ModuleHook[] };
}

/** The hook module without the excluded hooks. Undefined when no hook is left. */
export function hookModuleAt(bytes: Buffer, site: Installation): Buffer | undefined {
  let isEmpty = false;
  const source = textOf(bytes)
    .replace(MODULE_HOOKS, (list) => {
      if (site.excludedHooks.length === 0) return list;
      const all = JSON.parse(list) as { position: number }[];
      const kept = all.filter(({ position }) => !site.excludedHooks.includes(position));
      isEmpty = kept.length === 0;
      return JSON.stringify(kept, null, 2);
    })
    .replace(/(?<=^const LAUNCHER = )null(?=;$)/m, (none) =>
      site.scope === "user" ? JSON.stringify(launcherPath(site.context)) : none,
    );
  return isEmpty ? undefined : Buffer.from(source);
}

/** Only a file that no colleague gets may name a path of this machine. */
function isPersonal(site: Installation, config: ChosenFile): boolean {
  return site.scope === "user" || config.personal === true;
}

function hookValues(entry: AdapterEntry, site: Installation, config: ChosenFile): Json[] {
  const caller = [site.scope, ...site.guests].join(" ");
  const { args, hooks, ...plan } = hookPlanOf(entry, site);
  const wanted = hooks.filter(({ position = -1 }) => !site.excludedHooks.includes(position));
  const context = isPersonal(site, config) ? site.context : undefined;
  return entriesOf({ ...plan, hooks: wanted }, (positions) => ({
    ...launchOf(`${args.join(" ").replace("{positions}", positions)} ${caller}`, context, site.scope),
    tellsAgent: entry.name === site.profile.hooks?.events["session-start"],
  }));
}

/** A server's entry for a file of ours that no colleague gets. */
export function personalServer(value: Json, site: Installation): Json {
  return placeServer(value, site, { path: "", file: "", personal: true }).value;
}

function placeServer(value: Json, site: Installation, config: ChosenFile): { value: Json; warning?: string } {
  if (site.context.platform === "win32") return windowsServer(value, config.file, isPersonal(site, config), site);
  if (!isPersonal(site, config) || !JSON.stringify(value).includes('"run","server"')) return { value };
  const [program, ...args] = serverWords(site.context).map((word) => JSON.stringify(word));
  const text = JSON.stringify(value)
    // Only the server's name can also be `skilloci`, so the pattern must not match that.
    .replace(/(?<!"name":)"skilloci"(?!\])/, () => `${program}`)
    .replace('"run","server"', (call) => [...args, call].join(","));
  return { value: JSON.parse(text) as Json };
}
