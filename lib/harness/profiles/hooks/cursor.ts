import type { HookDialect } from "../../hook-dialect.ts";

export const CURSOR_HOOKS: HookDialect = {
  channel: "config",
  files: [{ path: "{own}/hooks.json", at: ["hooks"], needs: { version: 1 } }],
  events: { "session-start": "sessionStart", "before-tool": "preToolUse", "after-tool": "postToolUse" },
  entry: { command: "{command}", timeout: "{seconds}" },
  protocol: {
    tools: { Bash: ["Shell"], Read: ["Read"], Edit: ["Write"], Write: ["Write"], Grep: ["Grep"] },
    context: { additional_context: "{text}" },
  },
};
