import { SkillociError } from "../../lib/errors.ts";
import type { HarnessLosses } from "../../lib/harness/losses.ts";
import { lint } from "../../lib/operations/lint.ts";
import { lintFailure } from "../../lib/source/lint.ts";
import { describeFindings } from "../../lib/source/report.ts";
import type { Command } from "../command.ts";
import { bytes, count } from "../format.ts";
import { describeContents } from "../install-report.ts";
import type { Line } from "../terminal.ts";

const STYLES = { error: "bad", warning: "warning", note: "heading" } as const;

const MAX_LOSSES = 4;

/** Harnesses that lose the same things share a heading. */
function lossLines(harnesses: readonly HarnessLosses[], all = false): Line[] {
  const groups = new Map<string, { ids: string[]; losses: readonly string[] }>();
  for (const { harness, losses } of harnesses.filter(({ losses }) => losses.length > 0)) {
    const key = losses.join("\n");
    groups.set(key, { ids: [...(groups.get(key)?.ids ?? []), harness], losses });
  }
  const lines = [...groups.values()].flatMap(({ ids, losses }): Line[] => {
    const shown = all || losses.length <= MAX_LOSSES + 1 ? losses : losses.slice(0, MAX_LOSSES);
    const rest = losses.length - shown.length;
    return [
      { text: `On ${ids.join(", ")}:`, style: "heading" },
      ...shown.map((loss) => `  ${loss}`),
      ...(rest > 0 ? [`  ... and ${rest} more (\`skilloci lint --all\` lists them)`] : []),
    ];
  });
  return lines.length > 0 ? [...lines, ""] : [];
}

export const run: Command = async ({ args: [dir], flags, common }) => {
  const result = await lint({ ...common, dir, plugin: flags.plugin, strict: flags.strict });
  const { findings, tokens, allowed } = result;
  const tally = (severity: string): string => count(findings.filter((f) => f.severity === severity).length, severity);
  const router = tokens.router > 0 ? `, ${tokens.router} of them the router` : "";
  const lines: Line[] = [
    ...describeFindings(findings, flags.all).map(({ text, heading }) =>
      heading ? { text, style: STYLES[heading] } : text,
    ),
    ...(findings.length > 0 ? [""] : []),
    ...lossLines(result.harnesses, flags.all),
    `${result.name}: ${describeContents(result) || "nothing to pack"} (${count(result.files, "file")}, ${bytes(result.bytes)})`,
    `Adds about ${count(tokens.total, "token")} to every conversation${router}.`,
    {
      text: `${tally("error")}, ${tally("warning")}${allowed > 0 ? `, ${allowed} allowed` : ""}`,
      style: result.passed ? "good" : "bad",
    },
  ];
  // The report above already lists the details.
  const failure = lintFailure(result, flags.strict);
  return {
    result,
    lines,
    failure: failure && new SkillociError(failure.code, failure.message, { hint: failure.hint }),
  };
};
