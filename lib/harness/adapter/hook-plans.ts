// The one translation of hooks, for `pull` and for native plugins.

import { isHomeOnly } from "../../bundle/hook-dialects/index.ts";
import type { Hook, ToolKind } from "../../bundle/model.ts";
import { listedNames, matcherOf, matches, TOOLS_OF_KIND } from "../../launch/hook/matcher.ts";
import {
  ENTRY_VERSION,
  isGuard,
  isToolEvent,
  pluginEventName,
  type StoredProtocol,
  timeLimit,
} from "../../launch/hook/protocol.ts";
import { compiled } from "../../support/patterns.ts";
import { mayBeSlow } from "../../support/slow-patterns.ts";
import { fillObject, hasSlot } from "../../support/template.ts";
import { defined, unlessEmpty } from "../../support/values.ts";
import type { ConfigDialect, HookDialect } from "../hook-dialect.ts";
import { anyOf, type HookPlan, type PlannedHook, templateFor } from "./hook-entries.ts";

export interface PositionedHook extends Hook {
  readonly position: number;
}

export interface EventPlan extends HookPlan {
  /** The harness's name for it. */
  readonly event: string;
}

export function storedProtocol(harness: string, { events, protocol, channel }: HookDialect): StoredProtocol {
  return { harness, events, ...protocol, version: ENTRY_VERSION, ...(channel === "plugin" && { module: true }) };
}

/** Why the harness cannot run the hook at all. */
export function obstacleTo(hook: Hook, dialect: HookDialect): string | undefined {
  const { native, mcpTools, tools = {} } = dialect.protocol;
  if (!eventOf(hook, dialect)) return "no event is known on which such a hook could act or block";
  if (hook.native && !(native && dialect.channel === "config")) return "it starts no program";
  if (native) return undefined;
  if (isAtHome(hook, dialect)) return undefined;
  const isUnseen = (kind: ToolKind): boolean =>
    kind === "mcp" ? !mcpTools : !TOOLS_OF_KIND[kind].some((tool) => tools[tool]);
  return hook.tools?.length && hook.tools.every(isUnseen) ? "the harness shows hooks no tool of that kind" : undefined;
}

/** What the hook cannot do there, as the end of a sentence. */
export function lossOf(hook: Hook, dialect: HookDialect): string | undefined {
  const { unheard, protocol } = dialect;
  if (unheard?.includes(hook.on)) return "runs, but what it prints does not reach the model";
  if (protocol.native || !isToolEvent(hook.on) || isAtHome(hook, dialect)) return undefined;
  const matcher = matcherOf(hook);
  if (matcher?.includes("mcp__") && !protocol.mcpTools) return "is unsupported for MCP tools";
  const wanted = Object.entries(TOOLS_OF_KIND).filter(
    ([, tools]) => matcher && tools.some((tool) => matches(matcher, tool)),
  );
  const unseen = wanted.filter(([kind, tools]) => kind !== "mcp" && !tools.some((tool) => protocol.tools?.[tool]));
  return unseen.length > 0 ? `never sees a call of these kinds: ${unseen.map(([kind]) => kind).join(", ")}` : undefined;
}

/** The hooks of a tool event share a launcher. On other events, each hook's text has the harness's size limit to itself. */
export function plansOf(hooks: readonly PositionedHook[], dialect: ConfigDialect, name: string): EventPlan[] {
  const groups = new Map<string, { event: string; hooks: PositionedHook[]; planned: PlannedHook[] }>();
  for (const hook of hooks) {
    const isLone = hook.native || isAtHome(hook, dialect) || Object.keys(keysOf(hook, dialect)).some(isBehaviour);
    const shares = isToolEvent(hook.on) && !isLone;
    for (const [event, matcher] of targetsOf(hook, dialect)) {
      const key = shares ? event : `${event} ${hook.position}`;
      const group = groups.get(key) ?? { event, hooks: [], planned: [] };
      const seconds = timeLimit(hook, dialect.protocol);
      group.hooks.push(hook);
      group.planned.push({ position: hook.position, matcher, guards: isGuard(hook) || undefined, seconds });
      groups.set(key, group);
    }
  }
  return Array.from(groups.values(), ({ event, hooks: [first, ...more], planned }, index) => {
    // Where no hook has a time limit of its own, the harness's default stands, unless it is short.
    const isTimed = dialect.shortWait || [first, ...more].some((hook) => hook?.timeout || (hook && isGuard(hook)));
    return defined({
      event,
      template: {
        ...(first && !dialect.entry.hooks && keysOf(first, dialect)),
        ...fillObject(templateFor(dialect, event, first?.timeout), { name: `${name}-${index + 1}`, event }),
      },
      hooks: planned.map((hook) => defined({ ...hook, seconds: isTimed ? hook.seconds : undefined })),
      keys: first && unlessEmpty(keysOf(first, dialect)),
      handler: first?.native,
      refusal: dialect.refusal,
      regex: dialect.regex,
      cmd: dialect.cmd,
    });
  });
}

/** Whether the hook was written for this very harness. */
function isAtHome(hook: Hook, { protocol }: HookDialect): boolean {
  return hook.dialect !== undefined && hook.dialect.harness === protocol.dialect;
}

function eventOf(hook: Hook, dialect: HookDialect): string | undefined {
  const { events, protocol } = dialect;
  if (isAtHome(hook, dialect)) return hook.dialect?.event;
  if (Object.hasOwn(events, hook.on)) return events[hook.on];
  return protocol.native && !isHomeOnly(hook) ? pluginEventName(hook.on) : undefined;
}

/** The harness that a hook was written for gets the handler's further keys, but for those that say how to start it. */
function keysOf(hook: Hook, dialect: HookDialect): NonNullable<Hook["extra"]> {
  const { shell: _shell, args: _args, ...keys } = hook.extra ?? {};
  return (hook.dialect ? isAtHome(hook, dialect) : dialect.protocol.native) ? keys : {};
}

function isBehaviour(key: string): boolean {
  return !["statusMessage", "description", "name"].includes(key);
}

/** Each event that the hook is written for, with a matcher that spares a launch for other tools. */
function targetsOf(hook: Hook, dialect: ConfigDialect): [event: string, matcher?: string][] {
  const event = eventOf(hook, dialect) ?? "";
  const matcher = hasSlot(dialect.entry, "matcher") ? matcherOf(hook) : undefined;
  // A pattern that stalls the harness would hold up the guards that share its entry, so the launcher tests it.
  const isSafe = matcher && compiled(matcher) && !(isToolEvent(hook.on) && mayBeSlow(matcher));
  if (dialect.protocol.native) return [[event, isSafe ? matcher : undefined]];
  if (!matcher || !isToolEvent(hook.on) || event !== dialect.events[hook.on]) return [[event]];

  const { tools = {}, mcpTools } = dialect.protocol;
  const choices = listedNames(matcher) ?? matcher.replace(/^\^?\(([^()]*)\)\$?$/, "$1").split("|");
  const isMcp = (choice: string): boolean => /^\^?mcp__[^()]*$/.test(choice);
  // Any other pattern may match a tool that we do not know, so the launcher decides.
  if (!choices.every((choice) => isMcp(choice) || /^[\w-]+$/.test(choice))) return [[event]];
  const translated = Object.entries(tools).flatMap(([tool, own]) => (matches(matcher, tool) ? own : []));
  const usual = Object.values(TOOLS_OF_KIND).flat();
  const others = choices.filter((choice) => !isMcp(choice) && !usual.includes(choice) && !tools[choice]);
  const names = [...new Set([...translated, ...others])].join("|");

  const byName: [string, string][] = names ? [[event, names]] : [];
  if (!mcpTools || !choices.some(isMcp)) return names ? byName : [[event, choices.join("|")]];
  const mcpEvent = dialect.mcpEvents?.[hook.on];
  if (mcpEvent) return [...byName, [mcpEvent]];
  return [[event, dialect.regex ? anyOf([...(names ? [{ matcher: names }] : []), { matcher: mcpTools }]) : undefined]];
}
