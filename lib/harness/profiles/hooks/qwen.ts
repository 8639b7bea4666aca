import { PLUGIN_REPLIES } from "../../../launch/hook/protocol.ts";
import type { HookDialect } from "../../hook-dialect.ts";
import { EVENTS, HOOK_GROUP, MCP_TOOLS } from "./shared.ts";

export const QWEN_HOOKS: HookDialect = {
  channel: "config",
  files: [{ path: "{own}/settings.json", at: ["hooks"] }],
  events: EVENTS,
  entry: HOOK_GROUP,
  regex: true,
  offWhen: [{ file: "{own}/settings.json", at: ["disableAllHooks"] }],
  cmd: true,
  rootOnly: true,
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
    ...PLUGIN_REPLIES,
    // Its manual has updatedInput, but the tool runs with the input as it was.
    update: undefined,
    // It reads a larger number as milliseconds.
    longestWait: 999,
  },
};
