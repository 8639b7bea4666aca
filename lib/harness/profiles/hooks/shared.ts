import { PLUGIN_REPLIES } from "../../../launch/hook/protocol.ts";

export const EVENTS = {
  "session-start": "SessionStart",
  prompt: "UserPromptSubmit",
  "before-tool": "PreToolUse",
  "after-tool": "PostToolUse",
  stop: "Stop",
} as const;

export const HOOK_GROUP = {
  matcher: "{matcher}",
  hooks: [{ type: "command", command: "{command}", timeout: "{seconds}" }],
} as const;

export const { context: NESTED_CONTEXT, warn: SYSTEM_MESSAGE } = PLUGIN_REPLIES;
export const MCP_TOOLS = "^mcp__(.+?)__(.+)$";
