import { CURSOR_SCRIPTS } from "../../../bundle/hook-dialects/cursor.ts";
import type { HookDialect } from "../../hook-dialect.ts";
import { eventsOf } from "./shared.ts";

export const CURSOR_HOOKS: HookDialect = {
  channel: "config",
  files: [{ path: "{own}/hooks.json", at: ["hooks"], needs: { version: 1 } }],
  events: eventsOf(CURSOR_SCRIPTS),
  // Only these name the server.
  mcpEvents: { "before-tool": "beforeMCPExecution", "after-tool": "afterMCPExecution" },
  unheard: ["prompt"],
  entry: { command: "{command}", matcher: "{matcher}", timeout: "{seconds}" },
  regex: true,
  protocol: {
    dialect: "cursor",
    tools: CURSOR_SCRIPTS.tools,
    mcpTools: "^MCP:(?:(.+?):)?(.+)$",
    context: { additional_context: "{text}" },
    update: { updated_input: "{input}" },
    // It replaces only an MCP tool's result.
    replace: { updated_mcp_tool_output: "{text}", additional_context: "{text}" },
    deny: {
      prompt: { continue: false, user_message: "{text}" },
      "before-tool": { permission: "deny", user_message: "{text}", agent_message: "{text}" },
      "after-tool": { additional_context: "{text}" },
      stop: { followup_message: "{text}" },
      "subagent-stop": { followup_message: "{text}" },
    },
  },
};
