import type { HookDialect } from "../../hook-dialect.ts";
import { EVENTS, HOOK_GROUP, NESTED_CONTEXT } from "./shared.ts";

export const ZCODE_HOOKS: HookDialect = {
  channel: "config",
  files: [
    {
      path: { user: { project: "{own}/config.json", user: "{own}/cli/config.json" }.user },
      at: ["hooks", "events"],
      needs: { hooks: { enabled: true } },
    },
  ],
  events: EVENTS,
  entry: HOOK_GROUP,
  protocol: { tools: { Bash: ["Bash"], Read: ["Read"], Edit: ["Edit"], Write: ["Write"] }, context: NESTED_CONTEXT },
};
