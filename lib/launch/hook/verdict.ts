import { dialectOf } from "../../bundle/hook-dialects/index.ts";
import type { Hook } from "../../bundle/model.ts";
import { replyFromDialect } from "./dialect.ts";
import { isTooDeep } from "./input.ts";
import type { Exit } from "./process.ts";
import { asObject, canDeny, isGuard, type Payload, parseObject } from "./protocol.ts";
import { resultText } from "./tool-result.ts";

/** What hooks decided, in no harness's words. */
export interface Verdict {
  /** The reason. */
  readonly denied?: string;
  /** The reason to ask the user first. */
  readonly ask?: string;
  /** What to call the tool with instead. */
  readonly input?: Payload;
  /** For the model. */
  readonly text?: string;
  /** What the model gets in place of the tool's result. */
  readonly result?: string;
  /** The reason to end the agent's turn. */
  readonly halt?: string;
  /** For the user. */
  readonly warning?: string;
  readonly stderr?: string;
  /** All that the scripts replied, for a harness that speaks their protocol. */
  readonly answer?: Payload;
  /** The same, when it is not JSON. */
  readonly output?: string;
  /** A lone script's own reply, for the harness that it was written for. */
  readonly home?: { readonly stdout: string; readonly stderr: string; readonly exitCode: 0 | 2 };
}

const DENY = 2;

/** The one rule for a hook that failed. `cause` is a sentence. */
export function failureOf(hook: Pick<Hook, "on" | "required">, cause: string): Verdict {
  return isGuard(hook) ? { denied: `Denied, because a required hook failed. ${cause}` } : { warning: cause };
}

/** `title` names the hook at the start of a sentence. */
export function verdictOf(hook: Hook, title: string, { code, stdout, stderr }: Exit): Verdict {
  // A script may log before it answers.
  const parsed =
    parseObject(stdout) ?? (canDeny(hook.on) ? parseObject(stdout.trim().split("\n").at(-1) ?? "") : undefined);
  const answer = isTooDeep(parsed) ? undefined : parsed;
  const reply = answer ? replyFromDialect(hook, answer) : {};
  const specific = { ...reply, ...asObject(reply.hookSpecificOutput) };
  const permission = asObject(specific.decision) ?? {};
  const { reason, stopReason, agent_message, agentMessage, user_message, userMessage } = reply;
  const reasons = [specific.permissionDecisionReason, reason, permission.message, stopReason];
  const said = [...reasons, agent_message, agentMessage, user_message, userMessage].find(isText);
  // A denial counts in every dialect's words, since not every bundle tells which one its script speaks.
  // After a tool and at stop there is nothing to permit, and harnesses ignore that field.
  const permits = hook.on === "after-tool" || hook.on === "stop" ? [] : [specific, reply];
  const decisions = [...permits.map((one) => one.permissionDecision), reply.decision, reply.permission];
  const refuses = [...decisions, permission.behavior].some((decision) => decision === "deny" || decision === "block");

  const halts = reply.continue === false;
  const dialect = dialectOf(hook);
  const failsClosed = typeof code === "number" && code !== 0 && dialect?.denies?.(code, hook.on, stdout + stderr);
  if (code === DENY || failsClosed || ((code === 0 || dialect) && (refuses || (halts && canDeny(hook.on))))) {
    // A denial without a reason counts as a failed hook on some harnesses.
    const why = (code === DENY ? [stderr, said] : [said, stderr]).find(isText);
    const denied = why?.trim() ?? `${title} denied this action.`;
    // Gemini CLI takes exit code 2 after a tool as it takes a denial.
    const hidden = replyFromDialect(hook, { decision: "deny", reason: denied }).decision === undefined;
    return hidden ? { result: denied, answer } : { denied, answer };
  }
  if (code !== 0) {
    const how = typeof code === "number" ? `exited with code ${code}` : code;
    return failureOf(hook, `${title} ${how}${stderr.trim() ? `: ${stderr.trim().slice(-2000)}` : "."}`);
  }
  if (!answer && isGuard(hook) && /^\s*\{\s*"/.test(stdout))
    return failureOf(hook, `${title} replied with broken JSON.`);

  const plain = (hook.on === "session-start" || hook.on === "prompt") && !dialect?.needsJson ? stdout : undefined;
  const texts = answer ? [specific.additionalContext, reply.additional_context] : [plain];
  const beforeTool = hook.on === "before-tool";
  const question = [user_message, said].find(isText) ?? `${title} wants you to confirm this.`;
  const result = specific.updatedToolOutput ?? specific.updatedMCPToolOutput;
  return {
    ask: beforeTool && decisions.includes("ask") ? question : undefined,
    input: beforeTool ? asObject(specific.updatedInput) : undefined,
    result: hook.on === "after-tool" ? resultText(result ?? undefined) : undefined,
    halt: halts && hook.on !== "session-start" ? (said ?? `${title} ended the turn.`) : undefined,
    text: texts.find(isText),
    warning: [reply.systemMessage].find(isText),
    stderr,
    answer,
  };
}

/** Any denial holds. Of several changed inputs, the last does. */
export function combine(verdicts: readonly Verdict[]): Verdict {
  const texts = (key: "denied" | "ask" | "text" | "halt" | "warning" | "stderr" | "output"): string | undefined =>
    [...new Set(verdicts.map((verdict) => verdict[key]).filter(isText))].join("\n\n") || undefined;
  const saying = verdicts.filter((verdict) => Object.values(verdict).some((value) => value !== undefined));
  const answers = verdicts.flatMap(({ answer }) => (answer ? [answer] : []));
  return {
    denied: texts("denied"),
    ask: texts("ask"),
    input: verdicts.findLast(({ input }) => input)?.input,
    result: verdicts.findLast(({ result }) => result !== undefined)?.result,
    halt: texts("halt"),
    home: saying.length === 1 ? saying[0]?.home : undefined,
    text: texts("text"),
    warning: texts("warning"),
    stderr: texts("stderr"),
    output: texts("output"),
    answer: answers.length > 0 ? answers.reduce(merge) : undefined,
  };
}

export function merge(earlier: Payload, later: Payload): Payload {
  const specific = { ...asObject(earlier.hookSpecificOutput), ...asObject(later.hookSpecificOutput) };
  return { ...earlier, ...later, ...(Object.keys(specific).length > 0 && { hookSpecificOutput: specific }) } as Payload;
}

function isText(value: unknown): value is string {
  return typeof value === "string" && value.trim() !== "";
}
