import { fillObject } from "../support/template.ts";
import { asObject, parseObject, type StoredProtocol } from "./hook-protocol.ts";

export interface Reply {
  readonly stdout: string;
  readonly stderr: string;
  readonly exitCode: number;
}

export const SILENCE: Reply = { stdout: "", stderr: "", exitCode: 0 };
const DENY = 2;

/** What a script answered, in the harness's words. */
export function translateReply(reply: Reply, event: string, protocol: StoredProtocol): Reply {
  if (reply.exitCode === DENY) return denial(reply.stderr, event, protocol);
  // Some harnesses read any other code as a denial.
  if (reply.exitCode !== 0) return { stdout: "", stderr: reply.stderr, exitCode: 1 };

  const answer = parseObject(reply.stdout);
  const specific = asObject(answer?.hookSpecificOutput) ?? answer ?? {};
  // Few harnesses can ask the user on a hook's behalf, and a question must not become a yes.
  const refused = specific.permissionDecision === "deny" || specific.permissionDecision === "ask";
  const halted = answer?.continue === false && (event === "prompt" || event === "before-tool");
  if (refused || halted || answer?.decision === "block" || answer?.decision === "deny") {
    return denial(
      String(specific.permissionDecisionReason ?? answer?.reason ?? answer?.stopReason ?? ""),
      event,
      protocol,
    );
  }

  const plain = event === "session-start" || event === "prompt" ? reply.stdout : "";
  const text = answer ? (specific.additionalContext ?? answer.additionalContext ?? answer.additional_context) : plain;
  const told = typeof text === "string" && text.trim() ? contextReply(text, event, protocol) : SILENCE;
  return { ...told, stderr: reply.stderr };
}

export function contextReply(text: string, event: string, { context, events }: StoredProtocol): Reply {
  const stdout = context ? `${JSON.stringify(fillObject(context, { text, event: events[event] }))}\n` : text;
  return { ...SILENCE, stdout };
}

function denial(reason: string, event: string, { deny, events }: StoredProtocol): Reply {
  // A denial without a reason counts as a failed hook on some harnesses.
  const text = reason.trim() || "A hook denied this action.";
  // Nothing can be denied at the start of a session.
  if (event === "session-start") return { stdout: "", stderr: `${text}\n`, exitCode: 1 };
  const template = deny?.[event];
  if (!template) return { stdout: "", stderr: `${text}\n`, exitCode: DENY };
  return { ...SILENCE, stdout: `${JSON.stringify(fillObject(template, { text, event: events[event] }))}\n` };
}
