// An extension's `excludeTools`, which names tools of its servers and of the harness itself.
import { triggerOf } from "../../bundle/hook-dialects/events.ts";
import type { Declaration } from "../../bundle/hook-dialects/manifest.ts";
import type { McpServer } from "../../bundle/model.ts";
import { toolFilterOf } from "../../bundle/server-options.ts";
import { shellWord } from "../../support/programs.ts";
import { asText, defined, listOf } from "../../support/values.ts";
import { asName } from "../names.ts";
import type { DeclaredHook } from "./hooks.ts";

const SHELL = "run_shell_command";
/** Gemini CLI's tools, each with the other names that it takes for them. */
const BUILT_IN: Readonly<Record<string, readonly string[]>> = {
  [SHELL]: ["ShellTool"],
  read_file: ["ReadFileTool"],
  read_many_files: ["ReadManyFilesTool"],
  write_file: ["WriteFileTool"],
  replace: ["EditTool"],
  glob: ["GlobTool"],
  grep_search: ["search_file_content", "GrepTool", "RipGrepTool"],
  list_directory: ["LSTool"],
  web_fetch: ["WebFetchTool"],
  google_web_search: ["WebSearchTool"],
  save_memory: ["MemoryTool"],
  write_todos: ["WriteTodosTool"],
};

/** The others hold for each of the extension's servers, which a name may single out. */
export function withExcludedTools(name: string, server: McpServer, declarations: readonly Declaration[]): McpServer {
  const tools = declarations
    .flatMap(excludedBy)
    .filter((tool) => !builtInOf(tool))
    .map((tool) => [`${name}__`, `mcp_${name}_`].reduce((rest, prefix) => rest.replace(prefix, ""), tool));
  if (tools.length === 0) return server;
  return { ...server, extra: { ...server.extra, excludeTools: [...toolFilterOf(server).excluded, ...tools] } };
}

/** A hook that refuses each of the harness's own tools, or each command, that is excluded. Every harness can run that. */
export function excludingHooks(declarations: readonly Declaration[]): DeclaredHook[] {
  const hooks = declarations.flatMap((declaration) =>
    excludedBy(declaration).flatMap((written) => {
      const tool = builtInOf(written);
      const trigger = tool && triggerOf("BeforeTool", `^(${tool})$`, "gemini");
      if (!trigger) return [];
      const command = tool === SHELL ? /\((.+)\)$/s.exec(written)?.[1]?.trim() : undefined;
      const name = asName(`no ${command ?? tool}`);
      const shell = command
        ? `if grep -qE ${shellWord(startsWith(command))}; then ${refusal("command")}; fi`
        : refusal("tool");
      return [{ file: declaration.file, hook: defined({ name, ...trigger, shell }) }];
    }),
  );
  // `rm -r` and `rm -R` would have one name.
  return hooks.map(({ file, hook }, index) => {
    const isFirst = hooks.findIndex((one) => one.hook.name === hook.name) === index;
    return { file, hook: isFirst ? hook : defined({ ...hook, name: undefined }) };
  });
}

function refusal(what: string): string {
  return `echo 'An installed extension excludes this ${what}.' >&2; exit 2`;
}

/** For a hook's input, which is JSON: one of the commands of the line starts with these words. */
function startsWith(command: string): string {
  const words = JSON.stringify(command)
    .slice(1, -1)
    .replace(/[.[\\()*+?{|^$]/g, "\\$&")
    .replace(/ +/g, " +");
  return String.raw`"command": ?"(([^"\\]|\\.)*([;&|(]|\\n))? *${words}[ ;&|)"\\]`;
}

function builtInOf(written: string): string | undefined {
  const name = written.replace(/\s*\(.*/s, "");
  return Object.keys(BUILT_IN).find((tool) => tool === name || BUILT_IN[tool]?.includes(name));
}

function excludedBy({ fields }: Declaration): string[] {
  return listOf(fields.excludeTools).flatMap((tool) => asText(tool) ?? []);
}
