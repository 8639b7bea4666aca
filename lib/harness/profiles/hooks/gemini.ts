import { GEMINI_SCRIPTS } from "../../../bundle/hook-dialects/gemini.ts";
import type { HookDialect } from "../../hook-dialect.ts";
import { eventsOf, HALT, NESTED_CONTEXT, SYSTEM_MESSAGE } from "./shared.ts";

const DENY = { decision: "deny", reason: "{text}" };

export const GEMINI_HOOKS: HookDialect = {
  channel: "config",
  files: [{ path: "{own}/settings.json", at: ["hooks"] }],
  events: {
    ...eventsOf(GEMINI_SCRIPTS),
    "session-start": "SessionStart",
    "session-end": "SessionEnd",
    notification: "Notification",
  },
  entry: { matcher: "{matcher}", hooks: [{ type: "command", command: "{command}", timeout: "{milliseconds}" }] },
  regex: true,
  offWhen: [{ file: "{own}/settings.json", at: ["hooksConfig", "enabled"], is: [false] }],
  rootOnly: true,
  protocol: {
    dialect: "gemini",
    tools: GEMINI_SCRIPTS.tools,
    mcpTools: "^mcp_(.+?)_(.+)$",
    context: NESTED_CONTEXT,
    ask: { decision: "ask", systemMessage: "{text}" },
    update: { hookSpecificOutput: { hookEventName: "{event}", tool_input: "{input}" } },
    replace: DENY,
    halt: HALT,
    warn: SYSTEM_MESSAGE,
    needsReply: true,
    deny: { prompt: DENY, "before-tool": DENY, "after-tool": NESTED_CONTEXT, stop: DENY },
  },
};
