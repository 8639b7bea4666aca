import { fieldsOf, type ScriptDialect, specific } from "./model.ts";

export const COPILOT_SCRIPTS: ScriptDialect = {
  events: {
    sessionStart: { on: "session-start" },
    sessionEnd: { on: "session-end" },
    userPromptSubmitted: { on: "prompt" },
    preToolUse: { on: "before-tool" },
    postToolUse: { on: "after-tool" },
    postToolUseFailure: { on: "post-tool-use-failure" },
    permissionRequest: { on: "permission-request" },
    agentStop: { on: "stop" },
    subagentStart: { on: "subagent-start" },
    subagentStop: { on: "subagent-stop" },
    preCompact: { on: "pre-compact" },
    notification: { on: "notification" },
    errorOccurred: undefined,
  },
  tools: {
    Bash: ["bash"],
    PowerShell: ["powershell"],
    Read: ["view"],
    Edit: ["edit", "apply_patch"],
    Write: ["create", "apply_patch"],
    Grep: ["grep", "rg"],
    Glob: ["glob"],
    WebFetch: ["web_fetch"],
    WebSearch: ["web_search"],
  },
  inputKeys: { file_path: "path", content: "file_text", old_string: "old_str", new_string: "new_str" },
  rootVariables: ["COPILOT_PLUGIN_ROOT"],
  projectVariables: ["COPILOT_PROJECT_DIR"],
  matchesWhole: true,
  needsJson: true,
  mcpName: (server, tool) => `${server}-${tool}`,

  input: ({ on, fields, result }) => ({
    sessionId: fields.session_id,
    timestamp: Date.now(),
    cwd: fields.cwd,
    transcriptPath: fields.transcript_path,
    source: fields.source === "startup" ? "new" : fields.source,
    prompt: fields.prompt,
    reason: fields.reason,
    trigger: fields.trigger,
    message: fields.message,
    notification_type: fields.notification_type,
    agentName: fields.agent_type,
    error: fields.error,
    toolName: fields.tool_name,
    toolArgs: fields.tool_input,
    ...(result !== undefined && { toolResult: { resultType: "success", textResultForLlm: result } }),
    ...(on.endsWith("stop") && { stopReason: "end_turn", stop_hook_active: fields.stop_hook_active }),
  }),

  subjects: ({ toolName }) => [toolName],

  reply: ({ modifiedArgs, modifiedResult, behavior, message }) =>
    specific({
      updatedInput: modifiedArgs,
      updatedToolOutput: fieldsOf(modifiedResult).textResultForLlm,
      decision: behavior === "deny" ? { behavior, message: message ?? "" } : undefined,
    }),

  denies: (_, on) => on === "before-tool",
};
