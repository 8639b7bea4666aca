import type { HookDialect } from "../../hook-dialect.ts";
import { EVENTS, MCP_TOOLS, NESTED_CONTEXT } from "./shared.ts";

export const QWEN_HOOKS: HookDialect = {
  channel: "config",
  files: [{ path: "{own}/settings.json", at: ["hooks"] }],
  events: EVENTS,
  // Its unit of time has changed between versions, so the launcher alone keeps the time-out.
  entry: { matcher: "{matcher}", hooks: [{ type: "command", command: "{command}" }] },
  protocol: {
    tools: {
      Bash: ["run_shell_command"],
      Read: ["read_file"],
      Edit: ["edit"],
      Write: ["write_file"],
      Grep: ["grep_search"],
      Glob: ["glob"],
      WebFetch: ["web_fetch"],
      WebSearch: ["web_search"],
    },
    mcpTools: MCP_TOOLS,
    context: NESTED_CONTEXT,
  },
};
