import { readFileSync, statSync } from "node:fs";
import { type Call, type Fields, fieldsOf, type ScriptDialect, specific } from "./model.ts";

const MAX_CONTENT_BYTES = 16 * 1024 * 1024;

export const CURSOR_SCRIPTS: ScriptDialect = {
  events: {
    sessionStart: { on: "session-start" },
    sessionEnd: { on: "session-end" },
    beforeSubmitPrompt: { on: "prompt" },
    preToolUse: { on: "before-tool" },
    postToolUse: { on: "after-tool" },
    postToolUseFailure: { on: "post-tool-use-failure" },
    beforeShellExecution: { on: "before-tool", tools: ["shell"] },
    afterShellExecution: { on: "after-tool", tools: ["shell"] },
    beforeMCPExecution: { on: "before-tool", tools: ["mcp"] },
    afterMCPExecution: { on: "after-tool", tools: ["mcp"] },
    beforeReadFile: { on: "before-tool", tools: ["read"] },
    afterFileEdit: { on: "after-tool", tools: ["edit"] },
    stop: { on: "stop" },
    subagentStart: { on: "subagent-start" },
    subagentStop: { on: "subagent-stop" },
    preCompact: { on: "pre-compact" },
    afterAgentResponse: undefined,
    afterAgentThought: undefined,
    beforeTabFileRead: undefined,
    afterTabFileEdit: undefined,
    workspaceOpen: undefined,
  },
  tools: { Bash: ["Shell"], Read: ["Read"], Edit: ["Write", "Delete"], Write: ["Write"], Grep: ["Grep"] },
  rootVariables: ["CURSOR_PLUGIN_ROOT"],
  projectVariables: ["CURSOR_PROJECT_DIR"],
  needsJson: true,
  mcpName: (_, tool) => `MCP:${tool}`,

  input: (call) => ({
    ...call.fields,
    hook_event_name: call.event,
    conversation_id: call.fields.session_id,
    generation_id: call.fields.turn_id ?? call.fields.session_id,
    workspace_roots: call.fields.cwd ? [call.fields.cwd] : [],
    ...fieldsOfEvent(call),
  }),

  subjects({ command, file_path, tool_name }, event) {
    if (event.endsWith("ShellExecution")) return [command];
    if (event.endsWith("MCPExecution")) return [`MCP:${tool_name}`, tool_name];
    return event.includes("File") ? [event.includes("Read") ? "Read" : "Write", file_path] : [tool_name];
  },

  reply({ followup_message: followup, updated_input, updated_mcp_tool_output, user_message }, on) {
    if (on.endsWith("stop")) return followup ? { decision: "block", reason: followup, continue: undefined } : {};
    return {
      ...specific({ updatedInput: updated_input, updatedMCPToolOutput: updated_mcp_tool_output }),
      ...(on === "pre-compact" && { systemMessage: user_message }),
    };
  },
};

function fieldsOfEvent({ event, on, fields, mcp, result }: Call): Fields {
  const input = fieldsOf(fields.tool_input);
  const { command, file_path, old_string = "", new_string = input.content ?? "" } = input;
  const response = fields.tool_response === undefined ? undefined : JSON.stringify(fields.tool_response);
  if (event.endsWith("ShellExecution")) return { command, output: result };
  if (event.endsWith("MCPExecution")) {
    const named = mcp && { tool_name: mcp.tool, mcp_server_name: mcp.server };
    return { ...named, tool_input: JSON.stringify(input), result_json: response };
  }
  if (event === "beforeReadFile") return { file_path, content: contentAt(String(file_path)), attachments: [] };
  if (event === "afterFileEdit") return { file_path, edits: input.edits ?? [{ old_string, new_string }] };
  if (on === "prompt") return { attachments: [] };
  const subagent = { subagent_type: fields.agent_type };
  if (on.endsWith("stop")) return { ...subagent, status: "completed", loop_count: fields.loop_count ?? 0 };
  return { ...subagent, tool_output: response, error_message: fields.error };
}

function contentAt(path: string): string {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= MAX_CONTENT_BYTES ? readFileSync(path, "utf8") : "";
  } catch {
    return "";
  }
}
