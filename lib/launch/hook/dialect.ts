// Between the plugin protocol and a script that was written for another harness.

import { dialectOf, toolIn } from "../../bundle/hook-dialects/index.ts";
import type { Hook } from "../../bundle/model.ts";
import type { JsonObject } from "../../support/json.ts";
import { testPattern } from "../../support/patterns.ts";
import { TOOLS_OF_KIND } from "./matcher.ts";
import { asObject, type Payload, type StoredProtocol } from "./protocol.ts";
import { resultText } from "./tool-result.ts";

export const FILE_TOOLS = [...TOOLS_OF_KIND.read, ...TOOLS_OF_KIND.edit];

/** Whether the harness that the hook was written for is calling, on the very event. Then nothing is translated. */
export function isAtHome({ on, dialect }: Hook, payload: Payload, protocol: StoredProtocol): boolean {
  if (dialect?.harness !== (protocol.dialect ?? protocol.harness)) return false;
  return (payload.hook_event_name ?? protocol.events[on] ?? dialect.event) === dialect.event;
}

/** A payload of the plugin protocol, as the hook's script expects it. */
export function inDialect(hook: Hook, shown: Payload): Payload {
  const dialect = dialectOf(hook);
  if (!dialect || !hook.dialect) return shown;
  const name = typeof shown.tool_name === "string" ? shown.tool_name : undefined;
  const [, server, tool = ""] = /^mcp__(.+?)__(.+)$/.exec(name ?? "") ?? [];
  const fields = name
    ? {
        ...shown,
        tool_name: server ? (dialect.mcpName?.(server, tool) ?? name) : toolIn(dialect, name),
        tool_input: renamed(asObject(shown.tool_input), keysOf(hook, shown)) ?? shown.tool_input,
      }
    : shown;
  const mcp = server ? { server, tool } : undefined;
  const call = { event: hook.dialect.event, on: hook.on, fields, mcp, result: resultText(shown.tool_response) };
  return dialect.input?.(call) ?? fields;
}

/** The whole input in the plugin protocol's keys, after a script changed some of it in its own. */
export function inputFromDialect(hook: Hook, changed: Payload, shown: Payload): Payload {
  if (!hook.dialect) return changed;
  const back = keysOf(hook, shown).map(([key, own]): [string, string] => [own, key]);
  return { ...asObject(shown.tool_input), ...renamed(changed, back) };
}

/** Whether the matcher, as its author wrote it, accepts what the script would be given. In any doubt it does. */
export function acceptsInput(hook: Hook, input: Payload): boolean {
  const dialect = dialectOf(hook);
  const { event = "", matcher } = hook.dialect ?? {};
  if (!dialect || !matcher) return true;
  const pattern = dialect.matchesWhole ? `^(?:${matcher})$` : matcher;
  const subjects = dialect.subjects?.(input, event) ?? [input.tool_name];
  return subjects.some((subject) => typeof subject !== "string" || (testPattern(pattern, subject) ?? true));
}

/** The script's reply with the plugin protocol's fields added. */
export function replyFromDialect(hook: Hook, answer: Payload): Payload {
  const more = dialectOf(hook)?.reply?.(answer, hook.on);
  if (!more) return answer;
  const added = Object.entries(asObject(more.hookSpecificOutput) ?? {}).filter(([, value]) => value !== undefined);
  const specific = { ...asObject(answer.hookSpecificOutput), ...Object.fromEntries(added) };
  return { ...answer, ...more, hookSpecificOutput: specific as JsonObject };
}

/** The dialect's own names for the plugin's root and the project. */
export function variablesOfDialect(hook: Hook, root: string, project: string): Record<string, string> {
  const { rootVariables = [], projectVariables = [] } = dialectOf(hook) ?? {};
  return Object.fromEntries([
    ...rootVariables.map((name) => [name, root]),
    ...projectVariables.map((name) => [name, project]),
  ]);
}

function keysOf(hook: Hook, { tool_name }: Payload): [string, string][] {
  return FILE_TOOLS.includes(String(tool_name)) ? Object.entries(dialectOf(hook)?.inputKeys ?? {}) : [];
}

function renamed(input: Payload | undefined, keys: readonly [string, string][]): JsonObject | undefined {
  if (!input) return undefined;
  const kept = Object.entries(input).filter(([key]) => !keys.some(([from]) => from === key));
  return Object.fromEntries([...kept, ...keys.flatMap(([from, to]) => (from in input ? [[to, input[from]]] : []))]);
}
