// A native plugin's hooks: the entries that `pull` writes, starting a launcher that the plugin carries.

import launcher from "../../../embedded/plugin-launcher.ts?module";
import runtime from "../../../embedded/plugin-runtime.ts?library";
import { isAttached } from "../../bundle/hook-dialects/attached.ts";
import { hooksOf } from "../../bundle/hook-dialects/earlier.ts";
import type { Hook } from "../../bundle/model.ts";
import { namedHooks } from "../../bundle/parts.ts";
import { entriesOf } from "../../harness/adapter/hook-entries.ts";
import { lossOf, obstacleTo, plansOf, storedProtocol } from "../../harness/adapter/hook-plans.ts";
import type { HookDialect } from "../../harness/hook-dialect.ts";
import type { Profile } from "../../harness/profile.ts";
import { CLAUDE_HOOKS } from "../../harness/profiles/hooks/claude.ts";
import type { NamedHook } from "../../launch/hook/call.ts";
import { asPulled } from "../../launch/hook/matcher.ts";
import type { StoredProtocol } from "../../launch/hook/protocol.ts";
import { isGuard } from "../../launch/hook/protocol.ts";
import type { JsonObject } from "../../support/json.ts";
import { type Draft, SUPPORT, unlessEmpty } from "../packaging.ts";
import { contextText } from "../prompts.ts";
import { type CarriedSetting, carriedSettings } from "../settings.ts";

/** data.json, beside the code that reads it. */
export interface PluginData {
  readonly name: string;
  readonly protocol: StoredProtocol;
  readonly hooks: readonly NamedHook[];
  readonly serverNames: readonly string[];
  readonly settings?: readonly CarriedSetting[];
  /** Added to what the session-start hooks say. */
  readonly router?: string;
}

const ADVICE = "A hook of this plugin did not start. Put Node 20 or later on PATH, or install the plugin again.";

export function describeHook(hook: Hook): string {
  return `The ${hook.on} hook \`${hook.run?.join(" ") ?? hook.shell ?? hook.native?.type}\``;
}

export function omitHook(draft: Draft, hook: Hook, why: string): undefined {
  draft.omit(describeHook(hook), why);
  if (isGuard(hook)) draft.lostGuards.push(...draft.omissions.slice(-1));
  return undefined;
}

/** The hooks that the harness can run. The rest are reported. */
export function hooksFor(draft: Draft, dialect: HookDialect): NamedHook[] {
  return namedHooks(hooksOf(draft.bundle)).flatMap((hook, position) => {
    // Its manifest has these.
    if (isAttached(hook) && !hook.origin && dialect === CLAUDE_HOOKS) return [];
    const obstacle = obstacleTo(hook, dialect);
    if (obstacle) return omitHook(draft, hook, obstacle) ?? [];
    const loss = lossOf(hook, dialect);
    if (loss) draft.omissions.push(`${describeHook(hook)} ${loss}.`);
    return [{ ...(dialect.protocol.native ? hook : asPulled(hook, draft.bundle.name)), position }];
  });
}

/** Returns the launcher's path in the plugin. */
export function addLauncher(draft: Draft, id: string, dialect: HookDialect, hooks: readonly NamedHook[]): string {
  addData(draft, id, dialect, hooks);
  return draft.text(`${SUPPORT}/${id}/launcher.mjs`, launcher).slice("./".length);
}

/** By event. `root` is how the format's command lines name the plugin's folder. */
export function launcherEntries(
  draft: Draft,
  id: string,
  dialect: HookDialect,
  hooks: readonly NamedHook[],
  root: string,
): [event: string, entry: JsonObject][] {
  if (hooks.length === 0 || dialect.channel !== "config") return [];
  const path = addLauncher(draft, id, dialect, hooks);
  const launch = (positions: string) => ({ command: `node "${root}/${path}" ${positions}`, advice: ADVICE });
  return plansOf(hooks, dialect, draft.metadata.name).flatMap((plan) =>
    entriesOf(plan, launch).map((entry): [string, JsonObject] => [plan.event, entry]),
  );
}

export function eventMap(entries: readonly (readonly [event: string, entry: object])[]): Record<string, object[]> {
  const lists = new Map<string, object[]>();
  for (const [event, entry] of entries) lists.set(event, [...(lists.get(event) ?? []), entry]);
  return Object.fromEntries(lists);
}

/** Returns the file that holds the whole reply, if there is any text. */
export function addRouterReply(draft: Draft, profile: Profile): string | undefined {
  const additionalContext = contextText(draft, profile);
  const reply = { hookSpecificOutput: { hookEventName: "SessionStart", additionalContext } };
  return additionalContext && draft.json(`${SUPPORT}/${profile.id}/router.json`, reply).slice("./".length);
}

/** It needs no Node. */
export function routerEntries(draft: Draft, profile: Profile): [event: string, entry: JsonObject][] {
  const path = addRouterReply(draft, profile);
  const handler = { type: "command", command: `cat "\${CLAUDE_PLUGIN_ROOT}/${path}"` };
  return path ? [["SessionStart", { matcher: "startup|clear|compact", hooks: [handler] }]] : [];
}

/** For a harness whose hooks are a module: the one that `pull` installs, running the hooks itself. */
export function addHookModule(draft: Draft, profile: Profile, more: object): string {
  const { id, hooks: dialect } = profile;
  if (dialect?.channel !== "plugin") throw new TypeError(`${id} takes no hook module`);
  addData(draft, id, dialect, hooksFor(draft, dialect), { router: contextText(draft, profile), ...more });
  const head = `const ID = ${JSON.stringify(draft.metadata.name)};\nconst runHooks = skilloci.connect(import.meta.url);`;
  return draft.text(`${SUPPORT}/${id}/hooks.js`, `${runtime}\n${head}\n\n${dialect.source}`);
}

function addData(draft: Draft, id: string, dialect: HookDialect, hooks: readonly NamedHook[], more?: object): void {
  const serverNames = Object.keys(draft.bundle.components.mcpServers);
  const protocol = storedProtocol(id, dialect);
  const settings = unlessEmpty(carriedSettings(draft, id === "claude"));
  const data: PluginData = { name: draft.metadata.name, protocol, hooks, serverNames, settings };
  draft.json(`${SUPPORT}/${id}/data.json`, { ...data, ...more });
}
