import ompSource from "../../../../embedded/omp-hooks.ts?module";
import piSource from "../../../../embedded/pi-hooks.ts?module";
import type { HookDialect } from "../../hook-dialect.ts";
import { MCP_TOOLS } from "./shared.ts";

export const OMP_HOOKS = {
  channel: "plugin",
  folder: "{own}/extensions",
  source: ompSource,
  rootOnly: true,
  events: {
    "session-start": "before_agent_start",
    "before-tool": "tool_call",
    "after-tool": "tool_result",
    "session-end": "session_shutdown",
    "pre-compact": "session_before_compact",
    "post-compact": "session_compact",
  },
  protocol: {
    tools: {
      Bash: ["bash"],
      PowerShell: ["powershell"],
      Read: ["read"],
      Edit: ["edit"],
      Write: ["write"],
      Grep: ["grep"],
      Glob: ["find", "glob"],
    },
    mcpTools: "^mcp__(.+?)__?(.+)$",
    replace: { result: "{text}" },
    update: { input: "{input}" },
    longestWait: 30,
  },
} satisfies HookDialect;

export const PI_HOOKS: HookDialect = {
  ...OMP_HOOKS,
  source: piSource,
  protocol: { ...OMP_HOOKS.protocol, mcpTools: MCP_TOOLS, longestWait: undefined },
  events: { ...OMP_HOOKS.events, prompt: "input", stop: "agent_before_settle" },
};
