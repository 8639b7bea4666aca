import { COPILOT_SCRIPTS } from "../../../bundle/hook-dialects/copilot.ts";
import type { HookDialect } from "../../hook-dialect.ts";
import { eventsOf } from "./shared.ts";

const DENY = { permissionDecision: "deny", permissionDecisionReason: "{text}" };
const BLOCK = { decision: "block", reason: "{text}" };

export const COPILOT_HOOKS: HookDialect = {
  channel: "config",
  files: [{ path: "{own}/hooks/skilloci.json", at: ["hooks"], needs: { version: 1 } }],
  events: eventsOf(COPILOT_SCRIPTS),
  entry: { type: "command", matcher: "{matcher}", command: "{command}", timeoutSec: "{seconds}" },
  guest: { of: ["claude"], variable: "COPILOT_PROJECT_DIR" },
  regex: true,
  offWhen: [{ file: { project: "{own}/copilot/settings.json" }, at: ["disableAllHooks"] }],
  refusal: DENY,
  protocol: {
    dialect: "copilot",
    tools: COPILOT_SCRIPTS.tools,
    mcpTools: "^(.+)-(.+)$",
    context: { additionalContext: "{text}" },
    ask: { permissionDecision: "ask", permissionDecisionReason: "{text}" },
    update: { modifiedArgs: "{input}" },
    replace: { modifiedResult: { resultType: "success", textResultForLlm: "{text}" } },
    deny: {
      "before-tool": DENY,
      "after-tool": { additionalContext: "{text}" },
      "permission-request": { behavior: "deny", message: "{text}" },
      prompt: BLOCK,
      stop: BLOCK,
      "subagent-stop": BLOCK,
    },
  },
};
