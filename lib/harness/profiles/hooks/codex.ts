import type { HookDialect } from "../../hook-dialect.ts";
import { EVENTS, HOOK_GROUP, MCP_TOOLS, NESTED_CONTEXT, SYSTEM_MESSAGE } from "./shared.ts";

export const CODEX_HOOKS: HookDialect = {
  channel: "config",
  files: [{ path: "{own}/hooks.json", at: ["hooks"] }],
  events: EVENTS,
  entry: HOOK_GROUP,
  regex: true,
  offWhen: [{ file: "{own}/config.toml", at: ["features", "hooks"], is: [false] }],
  reviewedIn: "{own}/config.toml",
  protocol: {
    tools: { Bash: ["Bash"], Edit: ["apply_patch"], Write: ["apply_patch"] },
    mcpTools: MCP_TOOLS,
    context: NESTED_CONTEXT,
    // It takes a changed input only together with "allow".
    update: { hookSpecificOutput: { hookEventName: "{event}", permissionDecision: "allow", updatedInput: "{input}" } },
    warn: SYSTEM_MESSAGE,
  },
};
