// Harnesses spell a server's options in their own ways. A bundle keeps them as written, in `extra`, and this reads them.
import { asText, isRecord, listOf } from "../support/values.ts";
import type { McpServer } from "./model.ts";
import { type Placeholder, splitTemplate } from "./placeholders.ts";

/** Tools by the server's own names for them. */
export interface ToolFilter {
  /** Absent where the author allows all. */
  readonly included?: readonly string[];
  readonly excluded: readonly string[];
}

export const OPTION_KEYS = {
  included: ["enabled_tools", "includeTools", "enabledTools", "tools"],
  excluded: ["disabled_tools", "excludeTools", "disabledTools"],
  enabled: ["enabled", "disabled"],
  startup: ["startup_timeout_sec", "startup_timeout_ms", "startupTimeoutMs"],
  timeout: ["tool_timeout_sec", "timeout", "toolTimeoutMs"],
  approval: ["default_tools_approval_mode"],
  oauth: ["oauth", "auth", "scopes"],
} as const;

export function toolFilterOf({ extra = {} }: McpServer): ToolFilter {
  const listsAt = (keys: readonly string[]): string[][] =>
    keys.flatMap((key) =>
      extra[key] === undefined || isRecord(extra[key]) ? [] : [listOf<unknown>(extra[key]).map(String)],
    );
  const [first, ...others] = listsAt(OPTION_KEYS.included).filter((list) => !list.includes("*"));
  return {
    included: first?.filter((tool) => others.every((list) => list.includes(tool))),
    excluded: [...new Set(listsAt(OPTION_KEYS.excluded).flat())],
  };
}

export function limitsTools(server: McpServer): boolean {
  const { included, excluded } = toolFilterOf(server);
  return included !== undefined || excluded.length > 0;
}

/** Whether the launcher stands in for a harness that cannot limit this server's tools. It cannot log in with OAuth. */
export function isLimitedByLauncher(server: McpServer): boolean {
  return limitsTools(server) && (server.type === "stdio" || !OPTION_KEYS.oauth.some((key) => server.extra?.[key]));
}

export function isSwitchedOff({ extra = {} }: McpServer): boolean {
  return extra.enabled === false || extra.disabled === true;
}

export function millisecondsOf({ extra = {} }: McpServer, option: "startup" | "timeout"): number | undefined {
  const key = OPTION_KEYS[option].find((one) => Number(extra[one]) > 0);
  return key && Math.ceil(Number(extra[key]) * (key.endsWith("_sec") ? 1000 : 1));
}

/** A shell line that prints a remote server's headers as JSON. */
export function headersHelperOf({ type, extra = {} }: McpServer): string | undefined {
  return type === "stdio" ? undefined : asText(extra.headersHelper);
}

/** Those that a harness would fill in. */
export function variablesInOptions({ extra }: McpServer): Placeholder[] {
  return textsIn({ ...extra, headersHelper: undefined })
    .flatMap(splitTemplate)
    .filter((part) => typeof part !== "string");
}

/** Every text of an option, at any depth. */
export function textsIn(option: unknown): string[] {
  if (typeof option === "string") return [option];
  return typeof option === "object" && option !== null ? Object.values(option).flatMap(textsIn) : [];
}
