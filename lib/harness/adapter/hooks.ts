import { isAttached } from "../../bundle/hook-dialects/attached.ts";
import { hooksOf } from "../../bundle/hook-dialects/earlier.ts";
import type { Hook } from "../../bundle/model.ts";
import { namedHooks } from "../../bundle/parts.ts";
import { pluginNameOf, serverSpellings } from "../../bundle/plugin-names.ts";
import { asStarted, toolCallOf } from "../../launch/hook/flat-names.ts";
import { asPulled } from "../../launch/hook/matcher.ts";
import type { FlatNames, StoredProtocol } from "../../launch/hook/protocol.ts";
import { sha256 } from "../../support/digest.ts";
import { formatJson } from "../../support/json.ts";
import { fillObject } from "../../support/template.ts";
import { unlessEmpty } from "../../support/values.ts";
import { isPluginFor } from "../plugin-dialect.ts";
import { SCOPES } from "../profile.ts";
import type { AdapterDraft } from "./draft.ts";
import type { AdapterEntry } from "./format.ts";
import type { HookPlan } from "./hook-entries.ts";
import { hookModule, moduleHooks } from "./hook-module.ts";
import { lossOf, obstacleTo, plansOf, storedProtocol } from "./hook-plans.ts";
import { flatPartNames } from "./part-names.ts";

export const GENERATED = "// Written by skilloci from a signed bundle. `skilloci verify` reports any edit.\n";

export function addHooks(draft: AdapterDraft): void {
  const { bundle, profile } = draft;
  const dialect = profile.hooks;
  if (!dialect) return;
  const read = hooksOf(bundle);
  const names = namedHooks(read).map(({ name }) => name);
  const flat = flatNamesOf(draft);
  const hooks = read.flatMap((given, position) => {
    const hook = {
      ...asPulled(flat ? withOwnServer(given, draft) : given, bundle.name, dialect.protocol.native),
      position,
    };
    if (isAttached(hook) && isPluginFor(bundle, profile)) {
      const text = formatJson({ on: hook.on, extra: hook.extra, position, codeId: draft.codeId });
      draft.addFile({ component: "hooks", slot: "attached-hooks", name: `${position}.json` }, text);
      return [];
    }
    const obstacle = obstacleTo(hook, dialect);
    const problem = obstacle ? `is unsupported and was skipped: ${obstacle}` : lossOf(hook, dialect);
    const what = `${hook.required ? "required " : ""}hook ${names[position]} (${hook.on})`;
    const loss = obstacle ? { item: names[position], skipped: true as const } : {};
    if (problem) draft.notes.push({ component: "hooks", text: `${what} ${problem}`, ...loss });
    return obstacle ? [] : [hook];
  });
  if (hooks.length === 0) return;

  const dialectsSigned = read.every((hook, position) => hook === bundle.components.hooks[position]);
  const args = launcherArguments(draft, ["hook", draft.codeId, "{positions}"], { dialectsSigned, flat });
  if (dialect.channel === "config") {
    for (const { event, ...plan } of plansOf(hooks, dialect, `${bundle.name}-hooks`)) {
      draft.entries.push({ component: "hooks", slot: "hooks", name: event, value: { args, ...plan } });
    }
    return;
  }
  for (const scope of SCOPES) {
    const id = `skilloci-${bundle.name}-${scope}`;
    const source = hookModule(dialect, id, [...args, scope], moduleHooks(hooks, dialect));
    draft.addFile({ component: "hooks", scope, slot: "hook-plugin", name: "hooks.js" }, source);
  }
}

function flatNamesOf(draft: AdapterDraft): FlatNames | undefined {
  const { bundle, profile } = draft;
  const { hooks, mcpServers } = bundle.components;
  const servers = Object.keys(mcpServers);
  if (hooks.length === 0 || isPluginFor(bundle, profile)) return undefined;
  const parts = flatPartNames(draft);
  if (servers.length === 0 && !parts) return undefined;
  return {
    parts,
    servers,
    spellings: unlessEmpty(serverSpellings(bundle)),
    plugins: Object.fromEntries(hooks.map((hook) => [hook.origin ?? ".", pluginNameOf(bundle, hook)])),
  };
}

/** An `mcp_tool` hook names its server as it is installed. Where the harness has no such hooks, the launcher calls it. */
function withOwnServer(hook: Hook, { bundle, profile }: AdapterDraft): Hook {
  const { mcpServers } = bundle.components;
  const call = toolCallOf(hook, Object.keys(mcpServers));
  if (!call) return hook;
  if (profile.hooks?.protocol.native) return { ...hook, native: { ...hook.native, server: call.server } };
  return mcpServers[call.server]?.type === "stdio" ? { ...asStarted(hook), native: undefined } : hook;
}

/** Every word is a hash, a number or a fixed name, so no shell needs any of them quoted. */
export function launcherArguments(
  draft: AdapterDraft,
  what: readonly string[],
  more?: Partial<StoredProtocol>,
): string[] {
  const { id, hooks } = draft.profile;
  const text = formatJson(hooks && { ...storedProtocol(id, hooks), ...more });
  // A hook's and the router's may differ, and one must not replace the other.
  return ["run", ...what, draft.addStored(more ? `${sha256(text).slice(0, 12)}.protocol.json` : "protocol.json", text)];
}

/** `matcher` is in the harness's words already. */
export function addTextEntry(
  draft: AdapterDraft,
  part: Pick<AdapterEntry, "component" | "item">,
  matcher: string | undefined,
  args: readonly string[],
): void {
  const dialect = draft.profile.hooks;
  const event = dialect?.events["session-start"];
  if (dialect?.channel !== "config" || !event) return;
  const template = fillObject(dialect.entry, { name: `${draft.bundle.name}-${part.component}`, event });
  const plan: HookPlan = { template, hooks: [{ matcher }], cmd: dialect.cmd };
  draft.entries.push({ ...part, slot: "hooks", name: event, value: { args, ...plan } });
}
