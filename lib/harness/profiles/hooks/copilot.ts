import type { HookDialect } from "../../hook-dialect.ts";

const DENY = { permissionDecision: "deny", permissionDecisionReason: "{text}" };

export const COPILOT_HOOKS: HookDialect = {
  channel: "config",
  files: [{ path: "{own}/hooks/skilloci.json", at: ["hooks"], needs: { version: 1 } }],
  events: {
    "session-start": "sessionStart",
    "before-tool": "preToolUse",
    "after-tool": "postToolUse",
    stop: "agentStop",
  },
  entry: { type: "command", matcher: "{matcher}", command: "{command}", timeoutSec: "{seconds}" },
  guest: { of: ["claude"], variable: "COPILOT_PROJECT_DIR" },
  regex: true,
  offWhen: [{ file: { project: "{own}/copilot/settings.json" }, at: ["disableAllHooks"] }],
  refusal: DENY,
  protocol: {
    tools: {
      Bash: ["bash"],
      PowerShell: ["powershell"],
      Read: ["view"],
      Edit: ["edit", "apply_patch"],
      Write: ["create", "apply_patch"],
      Grep: ["grep", "rg"],
      Glob: ["glob"],
      WebFetch: ["web_fetch"],
      WebSearch: ["web_search"],
    },
    mcpTools: "^(.+)-(.+)$",
    context: { additionalContext: "{text}" },
    ask: { permissionDecision: "ask", permissionDecisionReason: "{text}" },
    update: { modifiedArgs: "{input}" },
    deny: {
      "before-tool": DENY,
      "after-tool": { additionalContext: "{text}" },
      stop: { decision: "block", reason: "{text}" },
    },
  },
};
