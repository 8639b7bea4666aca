import type { JsonObject } from "../../support/json.ts";
import { fillObject } from "../../support/template.ts";
import { type Payload, PERMISSION_DENIAL, PLUGIN_REPLIES, pluginEventName, type StoredProtocol } from "./protocol.ts";
import { merge, type Verdict } from "./verdict.ts";

export interface Reply {
  readonly stdout: string;
  readonly stderr: string;
  /** Only these exit codes, since harnesses disagree on what others mean. */
  readonly exitCode: 0 | 2;
}

export const SILENCE: Reply = { stdout: "", stderr: "", exitCode: 0 };

/** A verdict in the harness's words. */
export function replyTo(on: string, verdict: Verdict, given: StoredProtocol): Reply {
  const protocol = given.native ? { ...PLUGIN_REPLIES, ...given } : given;
  const { denied, ask, input, text, warning, answer, result, halt } = verdict;
  if (verdict.home) return verdict.home;
  // Nothing can be denied at the start of a session.
  if (denied && on === "session-start") return replyTo(on, { text, warning: denied }, given);
  if (protocol.module) return { ...SILENCE, stdout: JSON.stringify({ denied, ask, input, text, warning, result }) };

  const event = protocol.events[on] ?? pluginEventName(on);
  const filled = (template: JsonObject | undefined, value: string | object | undefined): JsonObject[] =>
    template && value ? [fillObject(template, { event, text: value as string, input: value as JsonObject })] : [];
  const refusal = denied ?? (protocol.ask ? undefined : ask);
  if (refusal) {
    const [denial] = filled(protocol.deny?.[on], refusal);
    if (denial) return { ...SILENCE, stdout: line(merge(answer ?? {}, denial)) };
    const stdout = protocol.native ? nativeDenial(on, refusal, answer) : "";
    return { stdout, stderr: `${refusal}\n`, exitCode: 2 };
  }

  if (verdict.output) return { stdout: verdict.output, stderr: verdict.stderr ?? "", exitCode: 0 };
  const parts = [
    ...(answer ? [answer] : []),
    ...filled(protocol.context, text),
    ...filled(protocol.replace, result),
    ...filled(protocol.halt, halt),
    ...filled(protocol.warn, warning),
    ...filled(protocol.update, input),
    ...filled(protocol.ask, ask),
  ];
  const stdout = parts.length > 0 || protocol.needsReply ? line(parts.reduce(merge, {})) : (text ?? "");
  return { stdout, stderr: [verdict.stderr, warning && `${warning}\n`].filter(Boolean).join(""), exitCode: 0 };
}

/** Without it, the harness puts the entry's whole command line in front of the reason. */
function nativeDenial(on: string, reason: string, answer: Payload | undefined): string {
  const specific = { hookEventName: pluginEventName(on), permissionDecision: "deny", permissionDecisionReason: reason };
  if (on === "permission-request")
    return line(fillObject(PERMISSION_DENIAL, { event: pluginEventName(on), text: reason }));
  const denial = on === "before-tool" ? { hookSpecificOutput: specific } : { decision: "block", reason };
  return line({ ...denial, ...(answer?.continue === false && { continue: false, stopReason: reason }) });
}

function line(reply: object): string {
  return `${JSON.stringify(reply)}\n`;
}
