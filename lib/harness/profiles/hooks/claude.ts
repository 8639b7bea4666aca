import type { HookDialect } from "../../hook-dialect.ts";
import { EVENTS, HOOK_GROUP, NESTED_CONTEXT } from "./shared.ts";

export const CLAUDE_HOOKS: HookDialect = {
  channel: "config",
  files: [{ path: "{own}/settings.json", at: ["hooks"] }],
  events: EVENTS,
  entry: HOOK_GROUP,
  protocol: { native: true, context: NESTED_CONTEXT },
};
