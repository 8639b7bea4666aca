import source from "../../../../embedded/opencode-hooks.ts?module";
import type { HookDialect } from "../../hook-dialect.ts";

export const OPENCODE_HOOKS: HookDialect = {
  channel: "plugin",
  folder: "{own}/plugins",
  source,
  events: {
    "session-start": "context",
    prompt: "prompt",
    "before-tool": "execute.before",
    "after-tool": "execute.after",
  },
  protocol: {
    tools: {
      Bash: ["bash", "shell"],
      Read: ["read"],
      Edit: ["edit", "apply_patch", "patch"],
      Write: ["write", "apply_patch", "patch"],
      Grep: ["grep"],
      Glob: ["glob"],
      WebFetch: ["webfetch"],
      WebSearch: ["websearch"],
    },
    mcpTools: "^(.+?)_(.+)$",
    replace: { result: "{text}" },
    update: { input: "{input}" },
  },
};
