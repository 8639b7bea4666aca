import type { ScriptDialect } from "../../../bundle/hook-dialects/model.ts";
import { PLUGIN_REPLIES, pluginEventName } from "../../../launch/hook/protocol.ts";

export const EVENTS = {
  "session-start": "SessionStart",
  prompt: "UserPromptSubmit",
  "before-tool": "PreToolUse",
  "after-tool": "PostToolUse",
  stop: "Stop",
} as const;

export const HOOK_GROUP = {
  matcher: "{matcher}",
  hooks: [{ type: "command", command: "{command}", timeout: "{seconds}" }],
} as const;

export const { context: NESTED_CONTEXT, warn: SYSTEM_MESSAGE } = PLUGIN_REPLIES;
export const MCP_TOOLS = "^mcp__(.+?)__(.+)$";

export const { halt: HALT } = PLUGIN_REPLIES;

/** The usual events, and these further ones under the plugin protocol's names. */
export function eventsWith(further: string): Record<string, string> {
  return { ...EVENTS, ...Object.fromEntries(further.split(" ").map((on) => [on, pluginEventName(on)])) };
}

/** The harness's name for each event, from the dialect that its scripts speak. */
export function eventsOf({ events = {} }: ScriptDialect): Record<string, string> {
  return Object.fromEntries(Object.entries(events).flatMap(([name, at]) => (at && !at.tools ? [[at.on, name]] : [])));
}
