import { asSkillociError } from "../lib/errors.ts";
import { type PullOptions, type PullResult, pull } from "../lib/operations/pull.ts";
import type { Outcome } from "./command.ts";

/** `pull --auto` runs inside git and at a session's start, so it says one line at most and never fails. */
export async function pullAuto(options: PullOptions): Promise<Outcome> {
  try {
    const result = await pull(options);
    const line = result.notice ?? (result.changes.length > 0 ? summary(result) : undefined);
    return { result, lines: line ? [`skilloci: ${line}`] : [] };
  } catch (error) {
    const failure = asSkillociError(error);
    return {
      result: {},
      lines: [`skilloci: ${failure.message}. ${failure.hint ?? ""}`.trim()],
      failure,
      isExcused: true,
    };
  }
}

function summary({ bundles, changes, next }: PullResult): string {
  if (changes.every(({ action }) => action !== "add") && bundles.length === 0) return "removed what is not locked here";
  const installed = bundles.map(({ name, version }) => [name, version].filter(Boolean).join(" ")).join(", ");
  return `installed ${installed}${next.length > 0 ? "; `skilloci doctor` shows what is left to approve" : ""}`;
}
