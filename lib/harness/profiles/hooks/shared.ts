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

export const NESTED_CONTEXT = {
  hookSpecificOutput: { hookEventName: "{event}", additionalContext: "{text}" },
} as const;
export const MCP_TOOLS = "^mcp__(.+?)__(.+)$";
