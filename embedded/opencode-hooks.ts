// Version 1 of OpenCode calls `server` and version 2 calls `setup`. Throwing is how either refuses a prompt or a tool call.
import type { Payload } from "../lib/launch/hook/protocol.ts";
import type { Verdict } from "../lib/launch/hook/verdict.ts";
import type { JsonObject } from "../lib/support/json.ts";
import type { RunHooks } from "./harness-module.ts";

declare const ID: string;
declare const runHooks: RunHooks;

interface Session {
  readonly sessionID?: string;
}
interface ToolCall extends Session {
  readonly tool: string;
}
interface Part {
  readonly type: string;
  text?: string;
}
interface Events {
  context: Session & { system: Part[] };
  prompt: Session & { prompt: { text: string } };
  "execute.before": ToolCall & { input: JsonObject };
  "execute.after": ToolCall & { input: JsonObject; result?: { content?: string | (string | Part)[] } };
}
interface Hookable {
  hook<Name extends keyof Events>(name: Name, handler: (event: Events[Name]) => Promise<void>): Promise<void>;
}
export interface Setup {
  readonly location?: { readonly directory: string };
  readonly session?: Hookable;
  readonly tool?: Hookable;
}

const started = new Map<string, Promise<Verdict>>();

async function sessionText(session_id: string | undefined, cwd: string | undefined): Promise<string | undefined> {
  // The request for a session's title is no session of its own.
  if (!session_id || session_id.startsWith("title-")) return undefined;
  if (!started.has(session_id)) started.set(session_id, runHooks("session-start", { session_id, cwd }));
  return (await started.get(session_id))?.text;
}

async function guard(on: string, payload: Payload): Promise<Verdict> {
  const verdict = await runHooks(on, payload);
  // A plugin cannot ask the user, and a question must not become a yes.
  const refusal = verdict.denied ?? verdict.ask;
  if (refusal) throw new Error(refusal);
  return verdict;
}

function callOf({ sessionID, tool }: ToolCall, tool_input: JsonObject, cwd: string | undefined): Payload {
  return { session_id: sessionID, cwd, tool_name: tool, tool_input };
}

async function afterTool(call: Payload, response: unknown): Promise<Pick<Verdict, "text" | "result">> {
  const { denied, text, result } = await runHooks("after-tool", { ...call, tool_response: response as JsonObject });
  return { text: denied ?? text, result };
}

async function server({ directory: cwd }: { directory: string }): Promise<object> {
  return {
    async "experimental.chat.system.transform"({ sessionID }: Session, { system }: { system: string[] }) {
      const text = await sessionText(sessionID, cwd);
      if (text) system.push(text);
    },
    async "chat.message"({ sessionID }: Session, { parts }: { parts: Part[] }) {
      const part = parts.find(({ type }) => type === "text");
      const { text } = await guard("prompt", { session_id: sessionID, cwd, prompt: part?.text ?? "" });
      if (text && part) part.text += `\n\n${text}`;
    },
    async "tool.execute.before"(call: ToolCall, { args }: { args: JsonObject }) {
      Object.assign(args ?? {}, (await guard("before-tool", callOf(call, args, cwd))).input);
    },
    async "tool.execute.after"(call: ToolCall & { args: JsonObject }, result?: { output: string }) {
      const { text, result: replaced } = await afterTool(callOf(call, call.args, cwd), result?.output);
      if (result && replaced !== undefined) result.output = replaced;
      if (text && result) result.output += `\n\n${text}`;
    },
  };
}

async function setup({ location, session, tool }: Setup): Promise<void> {
  const cwd = location?.directory;
  await session?.hook("context", async ({ sessionID, system }) => {
    const text = await sessionText(sessionID, cwd);
    if (text) system.push({ type: "text", text });
  });
  await session?.hook("prompt", async ({ sessionID, prompt }) => {
    const { text } = await guard("prompt", { session_id: sessionID, cwd, prompt: prompt.text });
    if (text) prompt.text += `\n\n${text}`;
  });
  await tool?.hook("execute.before", async (event) => {
    const { input } = await guard("before-tool", callOf(event, event.input, cwd));
    if (input) event.input = input as JsonObject;
  });
  await tool?.hook("execute.after", async (event) => {
    const { text, result } = await afterTool(callOf(event, event.input, cwd), event.result?.content);
    if ((!text && result === undefined) || !event.result) return;
    const parts = [result ?? event.result.content ?? [], text ?? []].flat();
    const content = parts.map((part) => (typeof part === "string" ? { type: "text", text: part } : part));
    event.result = { ...event.result, content };
  });
}

export default { id: ID, server, setup };
