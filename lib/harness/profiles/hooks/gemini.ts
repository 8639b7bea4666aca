import type { HookDialect } from "../../hook-dialect.ts";
import { NESTED_CONTEXT, SYSTEM_MESSAGE } from "./shared.ts";

const DENY = { decision: "deny", reason: "{text}" };

export const GEMINI_HOOKS: HookDialect = {
  channel: "config",
  files: [{ path: "{own}/settings.json", at: ["hooks"] }],
  events: {
    "session-start": "SessionStart",
    prompt: "BeforeAgent",
    "before-tool": "BeforeTool",
    "after-tool": "AfterTool",
    stop: "AfterAgent",
  },
  entry: { matcher: "{matcher}", hooks: [{ type: "command", command: "{command}", timeout: "{milliseconds}" }] },
  regex: true,
  offWhen: [{ file: "{own}/settings.json", at: ["hooksConfig", "enabled"], is: [false] }],
  rootOnly: true,
  protocol: {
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
    mcpTools: "^mcp_(.+?)_(.+)$",
    context: NESTED_CONTEXT,
    ask: { decision: "ask", systemMessage: "{text}" },
    update: { hookSpecificOutput: { hookEventName: "{event}", tool_input: "{input}" } },
    warn: SYSTEM_MESSAGE,
    needsReply: true,
    deny: { prompt: DENY, "before-tool": DENY, "after-tool": DENY, stop: DENY },
  },
};
