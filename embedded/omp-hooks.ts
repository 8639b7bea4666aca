// The events that pi and oh-my-pi share.
import type { Payload } from "../lib/launch/hook/protocol.ts";
import type { Verdict } from "../lib/launch/hook/verdict.ts";
import type { JsonObject } from "../lib/support/json.ts";
import type { RunHooks } from "./harness-module.ts";

declare const runHooks: RunHooks;

interface ToolCall {
  readonly toolName: string;
  readonly toolCallId?: string;
  readonly input: JsonObject;
}
interface Events {
  session_start: object;
  session_shutdown: { reason?: string };
  session_before_compact: { reason?: string };
  session_compact: { reason?: string };
  before_agent_start: { systemPrompt: string | string[] };
  tool_call: ToolCall;
  tool_result: ToolCall & { content: JsonObject[] };
  input: { text: string };
  agent_before_settle: { entries: object[] };
}
interface Session {
  readonly cwd: string;
  readonly hasUI?: boolean;
  readonly sessionManager?: { getSessionId(): string };
  readonly ui: { notify(text: string, level: string): void; confirm(title: string, text: string): Promise<boolean> };
}
export interface Pi {
  on<Name extends keyof Events>(name: Name, handler: (event: Events[Name], session: Session) => unknown): void;
  sendMessage(message: object, options: object): void;
  registerMcpServer(name: string, server: object): void;
}

export async function run(on: string, session: Session, fields: Payload = {}): Promise<Verdict> {
  const verdict = await runHooks(on, {
    cwd: session.cwd,
    session_id: session.sessionManager?.getSessionId(),
    ...fields,
  });
  if (verdict.warning && session.hasUI) session.ui.notify(verdict.warning, "warning");
  return verdict;
}

export default function addSharedHooks(pi: Pi): void {
  let started: Promise<Verdict> | undefined;
  pi.on("session_start", () => {
    started = undefined;
  });
  pi.on("session_shutdown", async ({ reason }, session) => {
    if (reason !== "reload") await run("session-end", session, { reason: reason === "new" ? "clear" : reason });
  });
  const compaction =
    (on: string) =>
    async ({ reason }: { reason?: string }, session: Session) => {
      await run(on, session, { trigger: reason === "manual" ? reason : "auto" });
    };
  pi.on("session_before_compact", compaction("pre-compact"));
  pi.on("session_compact", compaction("post-compact"));
  // The system prompt is built again for each turn, so text that is added to it outlasts compaction.
  pi.on("before_agent_start", async ({ systemPrompt }, session) => {
    started ??= run("session-start", session);
    const { text } = await started;
    if (!text) return undefined;
    return { systemPrompt: Array.isArray(systemPrompt) ? [...systemPrompt, text] : `${systemPrompt}\n\n${text}` };
  });
  pi.on("tool_call", async (call, session) => {
    const { denied, ask, input } = await run("before-tool", session, {
      tool_name: call.toolName,
      tool_input: call.input,
      tool_use_id: call.toolCallId,
    });
    if (denied) return { block: true, reason: denied };
    if (ask && !(session.hasUI && (await session.ui.confirm(`Run ${call.toolName}?`, ask))))
      return { block: true, reason: ask };
    // pi takes a change in place, and oh-my-pi from the result.
    return input && { input: Object.assign(call.input, input) };
  });
  pi.on("tool_result", async ({ toolName, toolCallId, input, content }, session) => {
    const call = { tool_name: toolName, tool_input: input, tool_use_id: toolCallId, tool_response: content };
    const { result, denied, text = denied } = await run("after-tool", session, call);
    const added = [result, text].flatMap((one) => (one ? [{ type: "text", text: one }] : []));
    if (result !== undefined) return { content: added };
    return text ? { content: [...content, ...added] } : undefined;
  });
}
