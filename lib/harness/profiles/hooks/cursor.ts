import type { HookDialect } from "../../hook-dialect.ts";

export const CURSOR_HOOKS: HookDialect = {
  channel: "config",
  files: [{ path: "{own}/hooks.json", at: ["hooks"], needs: { version: 1 } }],
  events: {
    "session-start": "sessionStart",
    prompt: "beforeSubmitPrompt",
    "before-tool": "preToolUse",
    "after-tool": "postToolUse",
    stop: "stop",
  },
  // Only these name the server.
  mcpEvents: { "before-tool": "beforeMCPExecution", "after-tool": "afterMCPExecution" },
  unheard: ["prompt"],
  entry: { command: "{command}", matcher: "{matcher}", timeout: "{seconds}" },
  regex: true,
  protocol: {
    tools: { Bash: ["Shell"], Read: ["Read"], Edit: ["Write", "Delete"], Write: ["Write"], Grep: ["Grep"] },
    mcpTools: "^MCP:(?:(.+?):)?(.+)$",
    context: { additional_context: "{text}" },
    update: { updated_input: "{input}" },
    deny: {
      prompt: { continue: false, user_message: "{text}" },
      "before-tool": { permission: "deny", user_message: "{text}", agent_message: "{text}" },
      "after-tool": { additional_context: "{text}" },
      stop: { followup_message: "{text}" },
    },
  },
};
