import { update } from "../../lib/operations/update.ts";
import { type Review, remarksOf } from "../../lib/resolve/review.ts";
import type { Command } from "../command.ts";
import { diffFormat, diffReport } from "../diff-report.ts";
import { installOptions } from "../install-options.ts";
import { changeLines, lockfileLines, nextLines } from "../install-report.ts";
import { evenIfPartial } from "../partial.ts";

export const run: Command = async (invocation) => {
  const { args, flags } = invocation;
  const format = diffFormat(flags);
  const { approve, ...options } = await installOptions(invocation);
  const shown = new Set<Review>();
  invocation.terminal.keepBusy("Updating");
  const { result, failure } = await evenIfPartial(
    update({
      ...options,
      approve:
        typeof approve === "function"
          ? (reviews, questions) => {
              for (const review of reviews) shown.add(review);
              return approve(reviews, questions);
            }
          : approve,
      name: args[0],
      latest: flags.latest,
      lockfileOnly: flags["lockfile-only"],
    }),
  );
  const { updates } = result;
  const style = format === "text" && !result.dryRun && !flags["lockfile-only"] ? "brief" : format;
  const diffs = updates
    .filter((one) => format === "markdown" || !shown.has(one))
    .flatMap((one) => [...diffReport(one.diff, style), ...remarksOf(one).flatMap((remark) => ["", remark]), ""]);
  if (format === "markdown") return { result, failure, lines: diffs };
  const none = `Nothing newer${flags.latest ? "" : " is in range; `skilloci update --latest` looks past it"}.`;
  return {
    result,
    failure,
    lines: [
      ...(updates.length === 0 && !failure ? [none] : []),
      ...diffs,
      ...(flags["lockfile-only"] ? lockfileLines(result) : changeLines(result)),
      ...nextLines(result),
    ],
  };
};
