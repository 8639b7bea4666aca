import { fieldsOf, type ScriptDialect, specific } from "./model.ts";

export const GEMINI_SCRIPTS: ScriptDialect = {
  events: {
    BeforeTool: { on: "before-tool" },
    AfterTool: { on: "after-tool" },
    BeforeAgent: { on: "prompt" },
    AfterAgent: { on: "stop" },
    PreCompress: { on: "pre-compact" },
    BeforeModel: undefined,
    AfterModel: undefined,
    BeforeToolSelection: undefined,
  },
  tools: {
    Bash: ["run_shell_command"],
    Read: ["read_file", "read_many_files"],
    Edit: ["replace"],
    Write: ["write_file"],
    Grep: ["grep_search", "search_file_content"],
    Glob: ["glob"],
    WebFetch: ["web_fetch"],
    WebSearch: ["google_web_search"],
  },
  projectVariables: ["GEMINI_PROJECT_DIR", "GEMINI_CWD", "workspacePath"],
  needsJson: true,
  mcpName: (server, tool) => `mcp_${server}_${tool}`,

  input({ event, on, fields, mcp, result }) {
    const input = fieldsOf(fields.tool_input);
    return {
      ...fields,
      hook_event_name: event,
      timestamp: new Date().toISOString(),
      // Its tool has the addresses in the prompt.
      ...(fields.tool_name === "web_fetch" && {
        tool_input: { ...input, prompt: [input.url, input.prompt].filter(Boolean).join(" ") },
      }),
      ...(mcp && { mcp_context: { server_name: mcp.server, tool_name: mcp.tool } }),
      ...(result !== undefined && { tool_response: { llmContent: result, returnDisplay: result } }),
      ...(on === "stop" && { prompt: fields.prompt ?? "", prompt_response: fields.last_assistant_message ?? "" }),
    };
  },

  reply({ decision, reason, hookSpecificOutput }, on) {
    // After a tool, its denial hides the result.
    if (on === "after-tool" && (decision === "deny" || decision === "block"))
      return { decision: undefined, ...specific({ updatedToolOutput: reason ?? "A hook hid this result." }) };
    return specific({ updatedInput: fieldsOf(hookSpecificOutput).tool_input });
  },

  denies: (code, on, output) => code > 2 && output.trim() !== "" && (on === "before-tool" || on === "prompt"),
};
