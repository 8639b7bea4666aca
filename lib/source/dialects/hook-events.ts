import type { Hook } from "../../bundle/model.ts";

const CLAUDE_EVENTS = new Map([
  ["UserPromptSubmit", "prompt"],
  ["PreToolUse", "before-tool"],
  ["PostToolUse", "after-tool"],
]);

type HookTrigger = Pick<Hook, "on" | "tools" | "matcher">;

/** Copilot's and Cursor's events are in camel case, Gemini's in Pascal case. */
const OTHER_EVENTS = new Map<string, HookTrigger>(
  Object.entries({
    sessionStart: { on: "session-start" },
    sessionEnd: { on: "session-end" },
    userPromptSubmitted: { on: "prompt" },
    beforeSubmitPrompt: { on: "prompt" },
    preToolUse: { on: "before-tool" },
    postToolUse: { on: "after-tool" },
    postToolUseFailure: { on: "post-tool-use-failure" },
    beforeShellExecution: { on: "before-tool", tools: ["shell"] },
    afterShellExecution: { on: "after-tool", tools: ["shell"] },
    beforeMCPExecution: { on: "before-tool", tools: ["mcp"] },
    afterMCPExecution: { on: "after-tool", tools: ["mcp"] },
    beforeReadFile: { on: "before-tool", tools: ["read"] },
    afterFileEdit: { on: "after-tool", tools: ["edit"] },
    stop: { on: "stop" },
    agentStop: { on: "stop" },
    subagentStart: { on: "subagent-start" },
    subagentStop: { on: "subagent-stop" },
    preCompact: { on: "pre-compact" },
    BeforeTool: { on: "before-tool" },
    AfterTool: { on: "after-tool" },
    BeforeAgent: { on: "prompt" },
    AfterAgent: { on: "stop" },
    PreCompress: { on: "pre-compact" },
  }),
);

/** Matchers are over Claude's tool names. */
const TOOL_NAMES = new Map(
  Object.entries({
    run_shell_command: "Bash",
    Shell: "Bash",
    bash: "Bash",
    read_file: "Read",
    view: "Read",
    write_file: "Write",
    create: "Write",
    replace: "Edit",
    edit: "Edit",
    glob: "Glob",
    grep: "Grep",
    grep_search: "Grep",
    web_fetch: "WebFetch",
    google_web_search: "WebSearch",
  }),
);

export function isClaudeEvent(event: string): boolean {
  return /^[A-Z][A-Za-z]*$/.test(event) && !OTHER_EVENTS.has(event) && !/^(Before|After)/.test(event);
}

/** When a hook runs, if that can be said in the bundle's terms. */
export function triggerOf(event: string, matcher: string | undefined, foreign: boolean): HookTrigger | undefined {
  const moment: HookTrigger | undefined = isClaudeEvent(event)
    ? { on: CLAUDE_EVENTS.get(event) ?? event.replace(/\B[A-Z]/g, "-$&").toLowerCase() }
    : OTHER_EVENTS.get(event);
  // Where the event itself names the tool, the matcher is over the command or the path.
  if (!moment || !matcher || moment.tools) return moment;
  return { ...moment, matcher: foreign ? matcher.replace(/\w+/g, (name) => TOOL_NAMES.get(name) ?? name) : matcher };
}
