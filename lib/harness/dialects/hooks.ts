import type { Hook } from "../../bundle/model.ts";
import { isToolEvent, matcherOf, pluginEventName, TOOLS_OF_KIND } from "../../launch/hook-protocol.ts";
import { formatJson, type JsonObject } from "../../support/json.ts";
import { fillObject } from "../../support/template.ts";
import { CALLER_SLOT } from "../adapter.ts";
import type { HookDialect } from "../hook-dialect.ts";
import { type Component, SCOPES } from "../profile.ts";
import type { AdapterDraft } from "./draft.ts";

export const GENERATED = "// Written by skilloci from a signed bundle. `skilloci verify` reports any edit.\n";

/** What a profile's plugin source builds on. The launcher answers with text for the model, or exits 2 to deny. */
const RUN_HOOKS = `async function runHooks(on, payload) {
  const texts = [];
  for (const { args, required } of HOOKS.filter((hook) => hook.on === on)) {
    const { code, stdout, stderr } = await launch(args, payload);
    if (code === 2 || (code !== 0 && required)) return { denied: stderr.trim() || "A required hook failed." };
    if (code === 0 && stdout.trim()) texts.push(stdout);
  }
  return { text: texts.join("\\n\\n") };
}

function launch(args, payload) {
  return new Promise((resolve) => {
    const options = { cwd: payload.cwd, shell: process.platform === "win32", maxBuffer: 2 ** 26 };
    const child = execFile("skilloci", args, options, (error, stdout, stderr) =>
      resolve({ code: error ? error.code : 0, stdout, stderr: stderr || error?.message || "" }),
    );
    child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
  });
}
`;

export function addHooks(draft: AdapterDraft): void {
  const dialect = draft.profile.hooks;
  if (!dialect) return;
  const launched: { on: string; args: string[]; required: boolean }[] = [];
  for (const [index, hook] of draft.bundle.components.hooks.entries()) {
    const obstacle = obstacleTo(hook, dialect);
    const problem = obstacle ? `is unsupported and was skipped: ${obstacle}` : lossOf(hook, dialect);
    if (problem) draft.notes.push({ component: "hooks", text: `hook ${index + 1} (${hook.on}) ${problem}` });
    if (obstacle) continue;
    const args = launcherArguments(draft, ["hook", draft.codeId, String(index)]);
    if (dialect.channel === "config") addHookEntry(draft, "hooks", hook, args);
    else launched.push({ on: hook.on, args, required: mustRun(hook) });
  }
  if (dialect.channel === "config" || launched.length === 0) return;

  for (const scope of SCOPES) {
    const hooks = launched.map((hook) => ({ ...hook, args: [...hook.args, scope] }));
    const id = JSON.stringify(`skilloci-${draft.bundle.name}-${scope}`);
    const head = `${GENERATED}import { execFile } from "node:child_process";\n\nconst ID = ${id};`;
    const source = `${head}\nconst HOOKS = ${JSON.stringify(hooks, null, 2)};\n\n${RUN_HOOKS}\n${dialect.source}`;
    draft.addFile({ component: "hooks", scope, slot: "hook-plugin", name: "hooks.js" }, source);
  }
}

/** Every word is a hash, a number or a fixed name, so no shell needs any of them quoted. */
export function launcherArguments(draft: AdapterDraft, what: readonly string[]): string[] {
  const { id, hooks } = draft.profile;
  const protocol = formatJson({ harness: id, events: hooks?.events, ...hooks?.protocol });
  return ["run", ...what, draft.addStored("protocol.json", protocol)];
}

export function addHookEntry(draft: AdapterDraft, component: Component, hook: Hook, args: readonly string[]): void {
  const dialect = draft.profile.hooks;
  const event = dialect && eventOf(hook, dialect);
  if (dialect?.channel !== "config" || !event) return;
  // The shell decides what a missing launcher means, since nothing of ours is there to do it.
  const onFailure = mustRun(hook) ? " || exit 2" : dialect.deniesOnFailure ? " || exit 0" : "";
  const entry = fillObject(dialect.entry, {
    name: `${draft.bundle.name}-${component}-${draft.entries.length + 1}`,
    event,
    command: `skilloci ${args.join(" ")} ${CALLER_SLOT}${onFailure}`,
    // The router's matcher is the profile's, so it is in the harness's words already.
    matcher: dialect.protocol.native || component !== "hooks" ? matcherOf(hook) : ownMatcher(hook, dialect),
    seconds: hook.timeout && Math.ceil(hook.timeout),
    milliseconds: hook.timeout && Math.ceil(hook.timeout * 1000),
  });
  const value = dialect.protocol.native ? withOwnKeys(entry, hook) : entry;
  draft.entries.push({ component, slot: "hooks", name: event, value });
}

/** Only these events have an action to deny. Denying `stop` would keep the agent going for ever. */
function mustRun(hook: Hook): boolean {
  return hook.required === true && (hook.on === "before-tool" || hook.on === "prompt");
}

function eventOf({ on }: Hook, { events, protocol }: HookDialect): string | undefined {
  if (Object.hasOwn(events, on)) return events[on];
  return protocol.native ? pluginEventName(on) : undefined;
}

function obstacleTo(hook: Hook, dialect: HookDialect): string | undefined {
  const { native, mcpTools } = dialect.protocol;
  if (!eventOf(hook, dialect)) return "no event is known on which such a hook could act or block";
  if (hook.native && !(native && dialect.channel === "config")) return "it starts no program";
  if (native) return undefined;
  if (hook.extra?.if !== undefined) return "the harness cannot test its `if` condition";
  const unseen = hook.tools?.every((kind) => (kind === "mcp" ? !mcpTools : ownNames([kind], dialect).length === 0));
  return unseen && hook.tools?.length ? "the harness shows hooks no tool of that kind" : undefined;
}

function lossOf(hook: Hook, { unheard, protocol }: HookDialect): string | undefined {
  if (unheard?.includes(hook.on)) return "runs, but what it prints does not reach the model";
  const wantsMcp = isToolEvent(hook.on) && matcherOf(hook)?.includes("mcp__");
  return wantsMcp && !protocol.native && !protocol.mcpTools ? "is unsupported for MCP tools" : undefined;
}

/** Spares a launch for other tools. Where this cannot say which tools match, the launcher decides. */
function ownMatcher({ tools, matcher }: Hook, dialect: HookDialect): string | undefined {
  return matcher || !tools || tools.includes("mcp") ? undefined : ownNames(tools, dialect).join("|");
}

function ownNames(kinds: NonNullable<Hook["tools"]>, { protocol }: HookDialect): string[] {
  return [...new Set(kinds.flatMap((kind) => TOOLS_OF_KIND[kind]).flatMap((tool) => protocol.tools?.[tool] ?? []))];
}

/** A harness that speaks the plugin protocol gets the handler's further keys, but for those that say how to start it. */
function withOwnKeys(entry: JsonObject, hook: Hook): JsonObject {
  if (!Array.isArray(entry.hooks)) return entry;
  const { shell: _shell, args: _args, ...extra } = hook.extra ?? {};
  return { ...entry, hooks: entry.hooks.map((handler: JsonObject) => hook.native ?? { ...extra, ...handler }) };
}
