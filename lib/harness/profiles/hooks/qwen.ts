import { QWEN_SCRIPTS } from "../../../bundle/hook-dialects/index.ts";
import { PERMISSION_DENIAL, PLUGIN_REPLIES } from "../../../launch/hook/protocol.ts";
import type { HookDialect } from "../../hook-dialect.ts";
import { eventsWith, HOOK_GROUP, MCP_TOOLS } from "./shared.ts";

export const QWEN_HOOKS: HookDialect = {
  channel: "config",
  files: [{ path: "{own}/settings.json", at: ["hooks"] }],
  events: eventsWith(
    "session-end pre-compact subagent-stop post-compact subagent-start notification post-tool-use-failure stop-failure permission-request permission-denied post-tool-batch user-prompt-expansion instructions-loaded",
  ),
  entry: HOOK_GROUP,
  regex: true,
  offWhen: [{ file: "{own}/settings.json", at: ["disableAllHooks"] }],
  cmd: true,
  rootOnly: true,
  protocol: {
    dialect: "qwen",
    tools: QWEN_SCRIPTS.tools,
    deny: { "permission-request": PERMISSION_DENIAL },
    mcpTools: MCP_TOOLS,
    ...PLUGIN_REPLIES,
    // Its manual has updatedInput, but the tool runs with the input as it was.
    update: undefined,
    // It reads a larger number as milliseconds.
    longestWait: 999,
  },
};
