import type { HookDialect } from "../../hook-dialect.ts";

/** The system prompt is built again for each turn, so text that is added to it outlasts compaction. */
const COMMON = `  let started;
  const sessionOf = ({ cwd, sessionManager }) => ({ cwd, session_id: sessionManager?.getSessionId() });
  const callOf = (event, context) => ({ ...sessionOf(context), tool_name: event.toolName, tool_input: event.input });

  pi.on("session_start", () => {
    started = undefined;
  });
  pi.on("before_agent_start", async ({ systemPrompt }, context) => {
    started ??= runHooks("session-start", sessionOf(context));
    const { text } = await started;
    if (text) return { systemPrompt: Array.isArray(systemPrompt) ? [...systemPrompt, text] : systemPrompt + "\\n\\n" + text };
  });
  pi.on("tool_call", async (event, context) => {
    const { denied } = await runHooks("before-tool", callOf(event, context));
    if (denied) return { block: true, reason: denied };
  });
  pi.on("tool_result", async (event, context) => {
    const { denied, text = denied } = await runHooks("after-tool", { ...callOf(event, context), tool_response: event.content });
    if (text) return { content: [...event.content, { type: "text", text }] };
  });
`;

const PROMPT_AND_STOP = `  let stop_hook_active = false;
  pi.on("input", async (event, context) => {
    stop_hook_active = false;
    const { denied, text } = await runHooks("prompt", { ...sessionOf(context), prompt: event.text });
    if (text) pi.sendMessage({ customType: ID, content: text, display: false }, { deliverAs: "nextTurn" });
    if (denied) context.ui.notify(denied, "error");
    return { action: denied ? "handled" : "continue" };
  });
  pi.on("agent_before_settle", async ({ entries }, context) => {
    const { denied } = await runHooks("stop", { ...sessionOf(context), stop_hook_active });
    if (!denied) return;
    stop_hook_active = true;
    const reason = { type: "custom_message", customType: ID, content: denied, display: true };
    return { entries: [...entries, reason], continue: true };
  });
`;

export const OMP_HOOKS = {
  channel: "plugin",
  folder: "{own}/extensions",
  source: `export default function (pi) {\n${COMMON}}\n`,
  events: { "session-start": "before_agent_start", "before-tool": "tool_call", "after-tool": "tool_result" },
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
  },
} satisfies HookDialect;

export const PI_HOOKS: HookDialect = {
  ...OMP_HOOKS,
  source: `export default function (pi) {\n${COMMON}\n${PROMPT_AND_STOP}}\n`,
  events: { ...OMP_HOOKS.events, prompt: "input", stop: "agent_before_settle" },
};
