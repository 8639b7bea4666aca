import type { HookDialect } from "../../hook-dialect.ts";
import { HOOK_GROUP, NESTED_CONTEXT } from "./shared.ts";

export const MUSE_HOOKS: HookDialect = {
  channel: "config",
  files: [
    { path: { project: "{own}/hooks.json" }, at: ["hooks"] },
    { path: { user: "{own}/settings.json" }, needs: { schema_version: 1 }, at: ["hooks"] },
  ],
  events: { "session-start": "SessionStart" },
  entry: HOOK_GROUP,
  protocol: { context: NESTED_CONTEXT },
};
