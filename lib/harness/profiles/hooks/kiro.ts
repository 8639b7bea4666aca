import type { HookDialect } from "../../hook-dialect.ts";

export const KIRO_HOOKS: HookDialect = {
  channel: "config",
  files: [{ path: "{own}/hooks/skilloci.json", at: ["hooks"], needs: { version: "v1" } }],
  list: true,
  events: { "session-start": "SessionStart" },
  entry: { name: "{name}", trigger: "{event}", action: { type: "command", command: "{command}" } },
  protocol: {},
};
