// What a harness sends, read once.
import { type Payload, parseObject } from "./protocol.ts";

export type Aliases = Readonly<Record<string, readonly string[]>>;

/** Far more than any tool takes, and far less than what overflows a stack, ours or a script's. */
const MAX_DEPTH = 200;

const PAYLOAD_ALIASES = {
  session_id: ["sessionId", "conversation_id"],
  transcript_path: ["transcriptPath"],
  tool_name: ["toolName"],
  tool_input: ["toolInput", "toolArgs"],
  tool_response: ["toolResponse", "toolResult", "tool_result", "tool_output", "result_json"],
  last_assistant_message: ["prompt_response", "lastAssistantMessage"],
  stop_hook_active: ["stopHookActive"],
  agent_type: ["agentName", "subagent_type"],
  error: ["error_message"],
};

export interface Sent {
  readonly text: string;
  /** Why nothing could be read from it, as the end of a sentence. */
  readonly flaw?: string;
}

const sent = new WeakMap<Payload, Sent>();

/** With the plugin protocol's keys added. Empty, if it cannot be read. */
export function readPayload(input: Buffer | string): Payload {
  const text = input.toString();
  const parsed = parseObject(text);
  const named = withAliases(parsed ?? {}, PAYLOAD_ALIASES);
  const flaw = parsed ? flawIn(named) : "is no JSON object";
  const root = Array.isArray(named.workspace_roots) ? named.workspace_roots[0] : undefined;
  const payload = flaw ? {} : !named.cwd && root ? { ...named, cwd: root } : named;
  sent.set(payload, { text, flaw });
  return payload;
}

/** The text that a payload was read from. Nothing, for one that was built. */
export function sentAs(payload: Payload): Sent | undefined {
  return sent.get(payload);
}

export function isTooDeep(value: unknown, depth = 0): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth >= MAX_DEPTH || Object.values(value).some((inner) => isTooDeep(inner, depth + 1));
}

export function withAliases(object: Payload, aliases: Aliases): Payload {
  const found = Object.entries(aliases).flatMap(([key, others]) => {
    const alias = others.find((other) => object[other] !== undefined);
    return alias === undefined ? [] : [[key, object[alias]]];
  });
  return { ...Object.fromEntries(found), ...object };
}

function flawIn(payload: Payload): string | undefined {
  // Some harnesses send the tool's input as JSON in a string.
  const { tool_input: given } = payload;
  const input = typeof given === "string" && /^\s*\{/.test(given) ? parseObject(given) : {};
  if (!input) return "has a tool's input that is broken JSON";
  return isTooDeep(payload) || isTooDeep(input) ? `is nested more than ${MAX_DEPTH} deep` : undefined;
}
