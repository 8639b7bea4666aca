import type { Hook, ToolKind } from "../../bundle/model.ts";
import { testPattern } from "../../support/patterns.ts";
import { asObject, type HookProtocol, type Payload } from "./protocol.ts";

export const TOOLS_OF_KIND: Readonly<Record<ToolKind, readonly string[]>> = {
  shell: ["Bash", "PowerShell", "Monitor"],
  read: ["Read"],
  edit: ["Edit", "Write", "MultiEdit", "NotebookEdit"],
  search: ["Grep", "Glob"],
  web: ["WebFetch", "WebSearch"],
  mcp: ["mcp__.*"],
};

/** Whether the event is about one tool call. */
export function namesTool(on: string): boolean {
  return /^((before|after)-tool|post-tool-use-failure|permission-(request|denied))$/.test(on);
}

/** The hook's choice of tools or session sources, as one matcher of the plugin protocol. Nothing matches all. */
export function matcherOf({ matcher, tools }: Pick<Hook, "matcher" | "tools">): string | undefined {
  if (matcher?.trim()) return matcher.trim() === "*" ? undefined : matcher;
  const names = tools?.flatMap((kind) => TOOLS_OF_KIND[kind]).join("|");
  return tools?.includes("mcp") ? `^(${names})$` : names || undefined;
}

/** The names, if the matcher is a list such as `Edit|Write` or `Edit, Write`. Any other is a regular expression. */
export function listedNames(matcher: string | undefined): string[] | undefined {
  return matcher && /^[\w ,|-]+$/.test(matcher) ? (matcher.match(/[\w-]+/g) ?? []) : undefined;
}

/** An invalid pattern matches everything, so that no guard is skipped because of it. */
export function matches(matcher: string | undefined, name: string): boolean {
  return !matcher || (listedNames(matcher)?.includes(name) ?? testPattern(matcher, name) ?? true);
}

/**
 * The names, in the plugin protocol, that the called tool has and the matcher accepts.
 * `servers` are known MCP servers, which are tried first where a name can be split in several ways.
 */
export function matchedTools(
  matcher: string | undefined,
  payload: Payload,
  protocol: HookProtocol,
  servers: readonly string[] = [],
): string[] {
  const name = String(payload.tool_name ?? "");
  // A payload that names no tool matches, so that no guard is skipped because of it.
  if (name === "") return [name];
  const { tools = {} } = protocol;
  const known = Object.keys(tools).filter((tool) => tools[tool]?.includes(name));
  const exact = exactMcpName(payload);
  // An event for MCP calls alone gives the tool's bare name.
  const isBare = /MCPExecution$/.test(String(payload.hook_event_name)) && !name.startsWith("MCP:");
  const splits =
    known.length > 0 && !isBare ? [] : mcpNameSplits(isBare ? `MCP:${name}` : name, matcher, protocol.mcpTools);
  const mcp = exact ? [exact] : splits;
  if (mcp.length === 0) return (known.length > 0 ? known : [name]).filter((tool) => matches(matcher, tool));

  const isKnown = (tool: string): number => Number(servers.some((server) => tool.startsWith(`mcp__${server}__`)));
  // Harnesses spell a name's hyphens and dots as they please, most often as underscores.
  const loose = matcher && withUnderscores(matcher);
  return mcp
    .filter((tool) => matches(matcher, tool) || matches(loose, tool.replace(/\W/g, "_")))
    .sort((a, b) => isKnown(b) - isKnown(a));
}

function withUnderscores(matcher: string): string {
  return matcher.replace(/(\[[^\]]*\])|\\?-|\\\./g, (_, characterClass?: string) => characterClass ?? "_");
}

function exactMcpName({ mcp_context, mcp_server_name, tool_name }: Payload): string | undefined {
  const { server_name = mcp_server_name, tool_name: tool = tool_name } = asObject(mcp_context) ?? {};
  return typeof server_name === "string" ? `mcp__${server_name}__${String(tool).replace(/^MCP:/, "")}` : undefined;
}

/** Each way to split an MCP tool's name into server and tool, since both may contain the separator. */
function mcpNameSplits(name: string, matcher: string | undefined, pattern: string | undefined): string[] {
  const found = pattern === undefined ? null : new RegExp(pattern, "d").exec(name);
  const [, server, tool] = found?.indices ?? [];
  if (!tool) return [];
  if (!server) {
    // The harness does not say which server it is, so it may be any that the matcher names.
    const named = matcher?.match(/(?<=mcp__)[\w-]+?(?=__)/g) ?? [];
    return [...named, "unknown"].map((one) => `mcp__${one}__${name.slice(...tool)}`);
  }
  const [sign, both] = [name.slice(server[1], tool[0]), name.slice(server[0], tool[1])];
  const splits = [`${name.slice(...server)}__${name.slice(...tool)}`];
  for (let at = both.indexOf(sign, 1); sign && at > 0; at = both.indexOf(sign, at + 1)) {
    splits.push(`${both.slice(0, at)}__${both.slice(at + sign.length).replace(/^_/, "")}`);
  }
  return [...new Set(splits)].map((split) => `mcp__${split}`);
}

/** The matcher, and the same with `from` spelled as `to`. */
export function alsoSpelled(matcher: string, from: string, to: string): string {
  return matcher.includes(from) ? `${matcher}|${matcher.replaceAll(from, to)}` : matcher;
}

/** A plugin's own servers and subagents carry its name, which they lose when `pull` installs them. */
export function asPulled<One extends Hook>(hook: One, bundle: string, hasPlugins = false): One {
  const plugin = hook.origin?.split("/").at(-1) ?? bundle;
  const matcher = hook.matcher && alsoSpelled(hook.matcher, `mcp__plugin_${plugin}_`, "mcp__");
  const plain = matcher && alsoSpelled(matcher, `${plugin}:`, "");
  return plain ? { ...hook, matcher: hasPlugins && hook.required ? alsoInPlugins(plain) : plain } : hook;
}

/** A guard on a server's tools holds too where that server is installed in a plugin, whose name its tools then carry. */
function alsoInPlugins(matcher: string): string {
  const bare = /mcp__(?!plugin_)(?=[\w(])/g;
  if (matcher.search(bare) < 0) return matcher;
  const names = listedNames(matcher);
  return (names ? `^(${names.join("|")})$` : matcher).replace(bare, "mcp__(?:plugin_.+_)?");
}
