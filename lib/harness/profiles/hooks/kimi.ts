import type { HookDialect } from "../../hook-dialect.ts";
import { eventsWith, MCP_TOOLS } from "./shared.ts";

export const KIMI_HOOKS: HookDialect = {
  channel: "config",
  files: [{ path: { user: "{own}/config.toml" }, at: ["hooks"] }],
  list: true,
  events: eventsWith(
    "session-end pre-compact subagent-stop post-compact subagent-start notification post-tool-use-failure stop-failure",
  ),
  unheard: ["session-start", "after-tool"],
  // Any other key stops the whole config from loading.
  entry: { event: "{event}", command: "{command}", matcher: "{matcher}", timeout: "{seconds}" },
  regex: true,
  cmd: true,
  protocol: {
    dialect: "kimi",
    tools: {
      Bash: ["Bash"],
      Read: ["Read", "ReadMediaFile"],
      Edit: ["Edit"],
      Write: ["Write"],
      Grep: ["Grep"],
      Glob: ["Glob"],
      WebFetch: ["FetchURL"],
      WebSearch: ["WebSearch"],
    },
    mcpTools: MCP_TOOLS,
    longestWait: 600,
  },
};
