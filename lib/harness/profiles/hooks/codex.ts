import { CODEX_SCRIPTS } from "../../../bundle/hook-dialects/index.ts";
import type { HookDialect } from "../../hook-dialect.ts";
import { eventsWith, HALT, HOOK_GROUP, MCP_TOOLS, NESTED_CONTEXT, SYSTEM_MESSAGE } from "./shared.ts";

export const CODEX_HOOKS: HookDialect = {
  channel: "config",
  files: [{ path: "{own}/hooks.json", at: ["hooks"] }],
  events: eventsWith("session-end pre-compact subagent-stop post-compact subagent-start permission-request"),
  entry: HOOK_GROUP,
  sessionEndWait: 3,
  regex: true,
  offWhen: [{ file: "{own}/config.toml", at: ["features", "hooks"], is: [false] }],
  readsMainCheckout: true,
  reviewedIn: "{own}/config.toml",
  protocol: {
    dialect: "codex",
    tools: CODEX_SCRIPTS.tools,
    mcpTools: MCP_TOOLS,
    context: NESTED_CONTEXT,
    // It takes a changed input only together with "allow".
    update: { hookSpecificOutput: { hookEventName: "{event}", permissionDecision: "allow", updatedInput: "{input}" } },
    replace: { decision: "block", reason: "{text}" },
    halt: HALT,
    warn: SYSTEM_MESSAGE,
  },
};
