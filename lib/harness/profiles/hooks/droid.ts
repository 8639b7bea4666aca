import { PLUGIN_REPLIES } from "../../../launch/hook/protocol.ts";
import type { HookDialect } from "../../hook-dialect.ts";
import { eventsWith, HOOK_GROUP } from "./shared.ts";

export const DROID_HOOKS: HookDialect = {
  channel: "config",
  // The hooks of settings.json count only while there is no hooks.json.
  files: [{ path: "{own}/hooks.json" }, { path: "{own}/settings.json", at: ["hooks"], ifHolds: "hooks" }],
  events: eventsWith("session-end pre-compact subagent-stop notification"),
  entry: HOOK_GROUP,
  regex: true,
  cmd: true,
  protocol: {
    tools: {
      Bash: ["Execute"],
      Read: ["Read"],
      Edit: ["Edit", "ApplyPatch"],
      Write: ["Create", "ApplyPatch"],
      Grep: ["Grep"],
      Glob: ["Glob"],
      WebFetch: ["FetchUrl"],
      WebSearch: ["WebSearch"],
    },
    mcpTools: "^(.+?)___(.+)$",
    ...PLUGIN_REPLIES,
    // Where it approves commands by itself, it also answers a hook's question with yes.
    ask: undefined,
  },
};
