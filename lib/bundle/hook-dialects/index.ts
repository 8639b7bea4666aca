// The launcher loads these, so they import nothing heavy.
import type { Hook } from "../model.ts";
import { COPILOT_SCRIPTS } from "./copilot.ts";
import { CURSOR_SCRIPTS } from "./cursor.ts";
import { GEMINI_SCRIPTS } from "./gemini.ts";
import { type Fields, fieldsOf, type ScriptDialect } from "./model.ts";

export const CODEX_SCRIPTS: ScriptDialect = {
  tools: { Bash: ["Bash"], Edit: ["apply_patch"], Write: ["apply_patch"] },
  input({ fields, result }) {
    const input = fieldsOf(fields.tool_input);
    const isPatch = fields.tool_name === "apply_patch";
    return {
      ...fields,
      ...(isPatch && { tool_input: { ...input, command: patchOf(input) } }),
      ...(fields.tool_name === "Bash" && { tool_response: result }),
    };
  },
  subjects: ({ tool_name }) => (tool_name === "apply_patch" ? [tool_name, "Edit", "Write"] : [tool_name]),
};

export const QWEN_SCRIPTS: ScriptDialect = {
  tools: {
    ...GEMINI_SCRIPTS.tools,
    Read: ["read_file"],
    Edit: ["edit"],
    Grep: ["grep_search"],
    WebSearch: ["web_search"],
  },
  projectVariables: ["QWEN_PROJECT_DIR"],
  subjects: ({ tool_name }) => [
    tool_name,
    ...Object.keys(QWEN_SCRIPTS.tools).filter((tool) => QWEN_SCRIPTS.tools[tool]?.includes(String(tool_name))),
  ],
};

const KIMI_SCRIPTS: ScriptDialect = {
  tools: { WebFetch: ["FetchURL"] },
  inputKeys: { file_path: "path" },
  rootVariables: ["KIMI_PLUGIN_ROOT"],
};

/** By the id of the harness. */
export const SCRIPT_DIALECTS: ReadonlyMap<string, ScriptDialect> = new Map([
  ["cursor", CURSOR_SCRIPTS],
  ["copilot", COPILOT_SCRIPTS],
  ["gemini", GEMINI_SCRIPTS],
  ["codex", CODEX_SCRIPTS],
  ["qwen", QWEN_SCRIPTS],
  ["kimi", KIMI_SCRIPTS],
]);

/** Tools of the plugin protocol that most harnesses do not tell apart from another. */
export const SIMILAR_TOOLS: ReadonlyMap<string, string> = new Map([
  ["PowerShell", "Bash"],
  ["Monitor", "Bash"],
  ["MultiEdit", "Edit"],
  ["NotebookEdit", "Edit"],
]);

/** Nothing, for a script of the plugin protocol. */
export function dialectOf({ dialect }: Pick<Hook, "dialect">): ScriptDialect | undefined {
  return dialect && SCRIPT_DIALECTS.get(dialect.harness);
}

/** What the dialect calls a tool of the plugin protocol. */
export function toolIn({ tools }: ScriptDialect, tool: string): string {
  const own = (name = ""): string | undefined => (Object.hasOwn(tools, name) ? tools[name]?.[0] : undefined);
  return own(tool) ?? own(SIMILAR_TOOLS.get(tool)) ?? tool;
}

/** Whether the hook is for an event that only its own harness has. */
export function isHomeOnly({ on, dialect }: Pick<Hook, "on" | "dialect">): boolean {
  return dialect !== undefined && on.startsWith(`${dialect.harness}-`);
}

function patchOf({ file_path, content, old_string, new_string }: Fields): string {
  const marked = (sign: string, text: unknown): string => String(text ?? "").replace(/^/gm, sign);
  const body =
    old_string === undefined
      ? `Add File: ${file_path}\n${marked("+", content)}`
      : `Update File: ${file_path}\n@@\n${marked("-", old_string)}\n${marked("+", new_string)}`;
  return `*** Begin Patch\n*** ${body}\n*** End Patch\n`;
}
