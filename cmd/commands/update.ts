import { update } from "../../lib/operations/update.ts";
import { remarksOf } from "../../lib/resolve/review.ts";
import type { Command } from "../command.ts";
import { diffFormat, diffReport } from "../diff-report.ts";
import { installOptions } from "../install-options.ts";
import { changeLines, lockfileLines, nextLines } from "../install-report.ts";
import { signerQuestion } from "../signer-question.ts";

export const run: Command = async (invocation) => {
  const { args, flags, terminal } = invocation;
  const format = diffFormat(flags);
  const result = await update({
    ...installOptions(invocation),
    name: args[0],
    latest: flags.latest,
    lockfileOnly: flags["lockfile-only"],
    confirmSigners: signerQuestion(invocation),
  });
  const { updates, dryRun } = result;
  const diffs = updates.flatMap((one) => [
    ...diffReport(one.diff, format),
    ...remarksOf(one).flatMap((remark) => ["", remark]),
    "",
  ]);
  if (format === "markdown") return { result, lines: diffs };
  const wasShown =
    terminal.interactive &&
    !flags.yes &&
    !dryRun &&
    !flags["lockfile-only"] &&
    updates.some(({ needsApproval }) => needsApproval);
  const none = `Nothing newer${flags.latest ? "" : " is in range; `skilloci update --latest` looks past it"}.`;
  return {
    result,
    lines: [
      ...(updates.length === 0 ? [none] : []),
      ...(wasShown ? [] : diffs),
      ...(flags["lockfile-only"] ? lockfileLines(result) : changeLines(result)),
      ...nextLines(result),
    ],
  };
};
