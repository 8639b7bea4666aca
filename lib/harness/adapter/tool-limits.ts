import { toolListsOf } from "../../bundle/tool-lists.ts";
import type { JsonObject } from "../../support/json.ts";
import type { ToolLimits } from "../profile.ts";

/** A subagent's limits in one harness's terms. */
export interface TranslatedLimits {
  /** For the dialect's `{tools}` and `{denied}`. */
  readonly tools?: readonly string[];
  readonly denied?: JsonObject;
  /** Why the harness must not get the subagent. */
  readonly refusal?: string;
  /** What differs from the author's list, a phrase each. */
  readonly losses: readonly string[];
}

/** Claude Code's tools that other harnesses have too. */
const KNOWN = ["Read", "Grep", "Glob", "Write", "Edit", "Bash", "WebFetch", "WebSearch", "Agent", "Skill", "TodoWrite"];
// biome-ignore format: one tool a line reads as a table
const ALIASES: Readonly<Record<string, readonly string[]>> = {
  Read: ["notebookread", "read_file", "read_many_files", "view"],
  Grep: ["search", "codebase", "grep_search", "search_file_content"],
  Glob: ["ls", "list_directory", "find"],
  Write: ["write_file", "create"],
  Edit: ["multiedit", "editfiles", "replace"],
  Bash: ["shell", "execute", "runcommands", "run_shell_command"],
  WebFetch: ["fetch", "web", "web_fetch"],
  WebSearch: ["web_search", "google_web_search"],
  Agent: ["task"],
};
/** They only serve another tool. */
const INCIDENTAL = /^(BashOutput|KillShell|KillBash|TaskOutput|TaskStop)$/;

/** Undefined for a subagent that has no limits. A tool that is granted only in part is withheld whole. */
export function limitTools(
  header: Readonly<Record<string, unknown>>,
  limits: ToolLimits | undefined,
): TranslatedLimits | undefined {
  const { listed, barred } = toolListsOf(header);
  if (!listed && barred.length === 0) return undefined;
  const isPartial = (tool: string): boolean => /\((?!\*\))/.test(tool);
  const granted = listed ? listed.filter((tool) => !isPartial(tool)).map(canonical) : KNOWN;
  const has = new Set(granted.filter((tool) => !barred.map(canonical).includes(tool)));
  const mayRun = has.has("Bash");
  const mayWrite = has.has("Write") || has.has("Edit");
  // Otherwise it could start another subagent that has the withheld tools.
  if (!mayRun || !mayWrite) has.delete("Agent");

  if (!limits) {
    const excess = [!mayWrite && "write files", !mayRun && "run commands"].filter(Boolean).join(" and ");
    if (excess) return { refusal: `it could ${excess} here, which its tools do not allow`, losses: [] };
    return { losses: [listed ? `is not held to its tools (${listed.join(", ")})` : `may use ${barred.join(", ")}`] };
  }
  const namesOf = (tools: Iterable<string>): string[] => [
    ...new Set([...tools].flatMap((tool) => limits.tools[tool] ?? [])),
  ];
  const tools = namesOf([...has].filter((tool) => Object.hasOwn(limits.tools, tool)));
  const withheld = KNOWN.filter((tool) => !has.has(tool));
  const isKept = (tool: string): boolean => has.has(canonical(tool)) && Object.hasOwn(limits.tools, canonical(tool));
  const gained = withheld.filter((tool) => namesOf([tool]).some((name) => tools.includes(name)));
  const gains = gained.length > 0 ? [`also gets ${gained.join(", ")}, which the harness does not tell apart`] : [];
  const lacks = (missing: readonly string[]): string[] =>
    missing.length > 0 ? [`does not get ${missing.join(", ")}`] : [];
  const missing = (listed ?? []).filter((tool) => !isKept(tool) && !INCIDENTAL.test(tool) && !barred.includes(tool));

  if (!limits.denies) {
    if (tools.length === 0) return { refusal: "the harness has none of its tools", losses: [] };
    return { tools, losses: [...gains, ...lacks(listed ? missing : ["the tools of MCP servers"])] };
  }
  const isMcp = (tool: string): boolean => tool.startsWith("mcp__");
  const keepsMcp = listed ? listed.some(isMcp) : !barred.some(isMcp);
  const denied = namesOf(withheld).filter((name) => !tools.includes(name));
  return {
    denied: { ...(!keepsMcp && limits.denies.servers), ...Object.fromEntries(denied.map((name) => [name, "deny"])) },
    losses: [
      ...gains,
      ...lacks(missing.filter((tool) => !isMcp(tool))),
      ...(listed && keepsMcp ? ["may use the tools of every MCP server"] : []),
    ],
  };
}

function canonical(tool: string): string {
  const word = tool.replace(/\(.*/s, "").toLowerCase();
  return KNOWN.find((known) => known.toLowerCase() === word || ALIASES[known]?.includes(word)) ?? tool;
}
