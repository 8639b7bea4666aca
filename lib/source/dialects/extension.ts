import { posix } from "node:path";
import type { Declaration } from "../../bundle/hook-dialects/manifest.ts";
import type { McpServer } from "../../bundle/model.ts";
import { toolFilterOf } from "../../bundle/server-options.ts";
import { asText, listOf } from "../../support/values.ts";
import { type Finding, finding } from "../findings.ts";

const USUAL_CONTEXT = new Map([
  ["gemini-extension.json", "GEMINI.md"],
  ["qwen-extension.json", "QWEN.md"],
]);
const BUILT_IN_TOOL =
  /\(|^(run_shell_command|(read|write)_file|read_many_files|replace|glob|grep_search|search_file_content|list_directory|web_fetch|google_web_search|save_memory|write_todos|\w+Tool)$/;

/** The files that an extension keeps in context, whether or not they exist. */
export function contextFilesOf(declarations: readonly Declaration[]): string[] {
  return declarations.flatMap(({ file, fields }) => {
    const usual = USUAL_CONTEXT.get(posix.basename(file));
    return usual ? listOf(fields.contextFileName ?? usual).flatMap((path) => asText(path) ?? []) : [];
  });
}

/** An extension's own `excludeTools` holds for each of its servers, which a name may single out. */
export function withExcludedTools(name: string, server: McpServer, declarations: readonly Declaration[]): McpServer {
  const tools = excludedBy(declarations)
    .filter((tool) => !BUILT_IN_TOOL.test(tool))
    .map((tool) => [`${name}__`, `mcp_${name}_`].reduce((rest, prefix) => rest.replace(prefix, ""), tool));
  if (tools.length === 0) return server;
  return { ...server, extra: { ...server.extra, excludeTools: [...toolFilterOf(server).excluded, ...tools] } };
}

export function excludedBuiltIns(declarations: readonly Declaration[]): Finding[] {
  return declarations.flatMap((declaration) => {
    const tools = excludedBy([declaration]).filter((tool) => BUILT_IN_TOOL.test(tool));
    const message = `\`excludeTools\` is not applied to the harness's own tools, so these stay allowed: ${tools.join(", ")}`;
    return tools.length > 0 ? [finding("not-carried", declaration.file, message)] : [];
  });
}

function excludedBy(declarations: readonly Declaration[]): string[] {
  return declarations.flatMap(({ fields }) => listOf(fields.excludeTools).flatMap((tool) => asText(tool) ?? []));
}
