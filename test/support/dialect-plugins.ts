// A plugin in each harness's own hook dialect, with a required guard that denies a shell command with FORBIDDEN in it.
// Each script reads only its own dialect's fields, and says no only in its own dialect's words.
export const REASON = "The guard said no.";

const hookScript = (body) =>
  `import fs from "node:fs";\nconst e = JSON.parse(fs.readFileSync(0, "utf8"));\nconst say = (reply) => console.log(JSON.stringify(reply));\n${body}\n`;
const guard = (command, denial) =>
  hookScript(`if (String(${command}).includes("FORBIDDEN")) say(${JSON.stringify(denial)});`);
const meta = (name) => JSON.stringify({ name, version: "1.0.0", description: "A guard." });

/** `more` adds events to the hooks file. */
export const DIALECT_PLUGINS = {
  cursor: (more = {}) => ({
    ".cursor-plugin/plugin.json": meta("cursor-guard"),
    "hooks/hooks.json": JSON.stringify({
      version: 1,
      hooks: { beforeShellExecution: [{ command: "node ./scripts/guard.mjs", failClosed: true }], ...more },
    }),
    "scripts/guard.mjs": guard("e.command", { permission: "deny", agent_message: REASON }),
  }),
  copilot: (more = {}) => ({
    "plugin.json": meta("copilot-guard"),
    "hooks.json": JSON.stringify({
      version: 1,
      hooks: { preToolUse: [{ type: "command", bash: "node ./scripts/guard.mjs", failClosed: true }], ...more },
    }),
    "scripts/guard.mjs": guard('e.toolName === "bash" && e.toolArgs.command', {
      permissionDecision: "deny",
      permissionDecisionReason: REASON,
    }),
  }),
  gemini: (more = {}) => ({
    "gemini-extension.json": meta("gemini-guard"),
    "hooks/hooks.json": JSON.stringify({
      hooks: {
        BeforeTool: [
          {
            matcher: "run_shell_.*",
            hooks: [{ type: "command", command: 'node "${extensionPath}/scripts/guard.mjs"', failClosed: true }],
          },
        ],
        ...more,
      },
    }),
    "scripts/guard.mjs": guard(
      'e.hook_event_name === "BeforeTool" && e.tool_name === "run_shell_command" && e.tool_input.command',
      { decision: "deny", reason: REASON },
    ),
  }),
  codex: (more = {}) => ({
    ".codex-plugin/plugin.json": meta("codex-guard"),
    "hooks.json": JSON.stringify({
      hooks: {
        PreToolUse: [
          {
            matcher: "Bash|apply_patch",
            hooks: [{ type: "command", command: "node ./scripts/guard.mjs", failClosed: true }],
          },
        ],
        ...more,
      },
    }),
    "scripts/guard.mjs": guard("e.tool_input.command", { decision: "block", reason: REASON }),
  }),
};
