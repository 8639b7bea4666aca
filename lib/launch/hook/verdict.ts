import type { Hook } from "../../bundle/model.ts";
import type { Exit } from "./process.ts";
import { asObject, canDeny, isGuard, type Payload, parseObject } from "./protocol.ts";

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
  /** For the user. */
  readonly warning?: string;
  readonly stderr?: string;
  /** All that the scripts replied, for a harness that speaks their protocol. */
  readonly answer?: Payload;
  /** The same, when it is not JSON. */
  readonly output?: string;
}

const DENY = 2;

/** The one rule for a hook that failed. `cause` is a sentence. */
export function failureOf(hook: Pick<Hook, "on" | "required">, cause: string): Verdict {
  return isGuard(hook) ? { denied: `Denied, because a required hook failed. ${cause}` } : { warning: cause };
}

/** `title` names the hook at the start of a sentence. */
export function verdictOf(hook: Hook, title: string, { code, stdout, stderr }: Exit): Verdict {
  // A script may log before it answers.
  const answer =
    parseObject(stdout) ?? (canDeny(hook.on) ? parseObject(stdout.trim().split("\n").at(-1) ?? "") : undefined);
  const specific = asObject(answer?.hookSpecificOutput) ?? answer ?? {};
  const said = [specific.permissionDecisionReason, answer?.reason, answer?.stopReason].find(isText);
  const decisions = [specific.permissionDecision, answer?.permissionDecision, answer?.decision];

  const halts = answer?.continue === false && canDeny(hook.on);
  if (code === DENY || (code === 0 && (halts || decisions.includes("deny") || decisions.includes("block")))) {
    // A denial without a reason counts as a failed hook on some harnesses.
    const reason = (code === DENY ? [stderr, said] : [said, stderr]).find(isText);
    return { denied: reason?.trim() ?? `${title} denied this action.`, answer };
  }
  if (code !== 0) {
    const how = typeof code === "number" ? `exited with code ${code}` : code;
    return failureOf(hook, `${title} ${how}${stderr.trim() ? `: ${stderr.trim().slice(-2000)}` : "."}`);
  }
  if (!answer && isGuard(hook) && /^\s*\{\s*"/.test(stdout))
    return failureOf(hook, `${title} replied with broken JSON.`);

  const plain = hook.on === "session-start" || hook.on === "prompt" ? stdout : undefined;
  const texts = answer ? [specific.additionalContext, answer.additionalContext, answer.additional_context] : [plain];
  const beforeTool = hook.on === "before-tool";
  return {
    ask: beforeTool && decisions.includes("ask") ? (said ?? `${title} wants you to confirm this.`) : undefined,
    input: beforeTool ? asObject(specific.updatedInput) : undefined,
    text: texts.find(isText),
    warning: [answer?.systemMessage].find(isText),
    stderr,
    answer,
  };
}

/** Any denial holds. Of several changed inputs, the last does. */
export function combine(verdicts: readonly Verdict[]): Verdict {
  const texts = (key: "denied" | "ask" | "text" | "warning" | "stderr" | "output"): string | undefined =>
    [...new Set(verdicts.map((verdict) => verdict[key]).filter(isText))].join("\n\n") || undefined;
  const answers = verdicts.flatMap(({ answer }) => (answer ? [answer] : []));
  return {
    denied: texts("denied"),
    ask: texts("ask"),
    input: verdicts.findLast(({ input }) => input)?.input,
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
