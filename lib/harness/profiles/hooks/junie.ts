import type { HookDialect } from "../../hook-dialect.ts";
import { HOOK_GROUP, NESTED_CONTEXT } from "./shared.ts";

export const JUNIE_HOOKS: HookDialect = {
  channel: "config",
  files: [{ path: { user: "{own}/config.json" }, at: ["hooks"] }],
  events: { "session-start": "SessionStart" },
  entry: HOOK_GROUP,
  protocol: { context: NESTED_CONTEXT },
};
