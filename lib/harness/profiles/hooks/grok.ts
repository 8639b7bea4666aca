import { PLUGIN_REPLIES } from "../../../launch/hook/protocol.ts";
import type { HookDialect } from "../../hook-dialect.ts";
import { eventsWith, HOOK_GROUP } from "./shared.ts";

export const GROK_HOOKS: HookDialect = {
  channel: "config",
  files: [{ path: "{own}/hooks/skilloci.json", at: ["hooks"] }],
  events: eventsWith(
    "session-end pre-compact subagent-stop post-compact subagent-start notification post-tool-use-failure stop-failure permission-denied",
  ),
  unheard: ["session-start", "prompt"],
  entry: HOOK_GROUP,
  shortWait: true,
  guest: { of: ["claude", "cursor"], variable: "GROK_HOOK_EVENT" },
  regex: true,
  refusal: { decision: "deny", reason: "{text}" },
  protocol: {
    tools: {
      Bash: ["run_terminal_command", "run_terminal_cmd", "monitor"],
      Read: ["read_file"],
      Edit: ["search_replace"],
      Write: ["write", "search_replace"],
      Grep: ["grep"],
      Glob: ["list_dir"],
      WebFetch: ["web_fetch"],
      WebSearch: ["web_search"],
    },
    mcpTools: "^(.+?)__(.+)$",
    ...PLUGIN_REPLIES,
    // In a one-shot run that approves all tools, it also answers a hook's question with yes.
    ask: undefined,
  },
};
