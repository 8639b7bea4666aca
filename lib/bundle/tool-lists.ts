import { asText, isRecord, listOf } from "../support/values.ts";

type Header = Readonly<Record<string, unknown>>;

const TOOL = /[\w*][\w*./-]*(?:\([^)]*\)?)?/g;
/** Written with spaces, with commas or as a list; `Bash(git add:*)` is one tool. */
const GRANTED_TOOL = /(?:[^\s,(]|\([^)]*\)?)+/g;

/** The tools of a field such as `allowed-tools`. */
export function grantedTools(value: unknown): string[] {
  return listOf(value).flatMap((item) => asText(item)?.match(GRANTED_TOOL) ?? []);
}

/** The tools that a subagent is held to, if it lists any, and those that it may not use. */
export function toolListsOf(header: Header): { listed?: string[]; barred: string[] } {
  const { tools, disallowedTools, readonly, permissionMode } = header;
  const words = (value: unknown): string[] => listOf(value).flatMap((item) => asText(item)?.match(TOOL) ?? []);
  // OpenCode's own form is a table of switches.
  const switchedOff = isRecord(tools) ? Object.keys(tools).filter((tool) => tools[tool] === false) : [];
  const isReadOnly = readonly === true || permissionMode === "plan";
  const listed = Array.isArray(tools) || asText(tools) ? words(tools) : undefined;
  return {
    listed: listed?.includes("*") ? undefined : listed,
    barred: [...words(disallowedTools), ...switchedOff, ...(isReadOnly ? ["Write", "Edit", "Bash"] : [])],
  };
}

export function hidesFromModel(header: Header): boolean {
  return /^(true|yes|on|1)$/i.test(String(header["disable-model-invocation"]));
}
