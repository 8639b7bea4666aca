import type { HookDialect } from "../../hook-dialect.ts";

/** Version 1 calls `server` and version 2 calls `setup`. Throwing is how either refuses a prompt or a tool call. */
const SOURCE = `const started = new Map();

async function sessionText(session_id, cwd) {
  // The request for a session's title is no session of its own.
  if (!session_id || session_id.startsWith("title-")) return undefined;
  if (!started.has(session_id)) started.set(session_id, runHooks("session-start", { session_id, cwd }));
  return (await started.get(session_id)).text;
}

async function guard(on, payload) {
  const { denied, text } = await runHooks(on, payload);
  if (denied) throw new Error(denied);
  return text;
}

async function afterTool(payload) {
  const { denied, text } = await runHooks("after-tool", payload);
  return denied ?? text;
}

export default {
  id: ID,
  server: async ({ directory: cwd }) => ({
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const text = await sessionText(sessionID, cwd);
      if (text) system.push(text);
    },
    "chat.message": async ({ sessionID }, { parts }) => {
      const part = parts.find(({ type }) => type === "text");
      const text = await guard("prompt", { session_id: sessionID, cwd, prompt: part?.text ?? "" });
      if (text && part) part.text += "\\n\\n" + text;
    },
    "tool.execute.before": ({ sessionID, tool }, { args }) =>
      guard("before-tool", { session_id: sessionID, cwd, tool_name: tool, tool_input: args }),
    "tool.execute.after": async ({ sessionID, tool, args }, result) => {
      const call = { session_id: sessionID, cwd, tool_name: tool, tool_input: args };
      const text = await afterTool({ ...call, tool_response: result?.output });
      if (text && result) result.output += "\\n\\n" + text;
    },
  }),
  async setup(context) {
    const cwd = context.location?.directory;
    const callOf = ({ sessionID, tool, input }) => ({ session_id: sessionID, cwd, tool_name: tool, tool_input: input });
    await context.session?.hook("context", async ({ sessionID, system }) => {
      const text = await sessionText(sessionID, cwd);
      if (text) system.push({ type: "text", text });
    });
    await context.session?.hook("prompt", async ({ sessionID, prompt }) => {
      const text = await guard("prompt", { session_id: sessionID, cwd, prompt: prompt.text });
      if (text) prompt.text += "\\n\\n" + text;
    });
    await context.tool?.hook("execute.before", (event) => guard("before-tool", callOf(event)));
    await context.tool?.hook("execute.after", async (event) => {
      const text = await afterTool({ ...callOf(event), tool_response: event.result?.content });
      if (text && event.result) {
        const content = [event.result.content ?? []].flat().map((part) => (part.type ? part : { type: "text", text: part }));
        event.result = { ...event.result, content: [...content, { type: "text", text }] };
      }
    });
  },
};
`;

export const OPENCODE_HOOKS: HookDialect = {
  channel: "plugin",
  folder: "{own}/plugins",
  source: SOURCE,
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
  },
};
