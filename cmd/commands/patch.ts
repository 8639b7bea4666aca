import { patch } from "../../lib/operations/patch.ts";
import type { Command } from "../command.ts";
import { shortPath } from "../format.ts";
import { installOptions } from "../install-options.ts";
import { changeLines, nextLines } from "../install-report.ts";

export const run: Command = async (invocation) => {
  const { args: parts, flags } = invocation;
  const result = await patch({ ...(await installOptions(invocation)), parts, remove: flags.remove });
  const { patches, dryRun } = result;
  const said = [
    ...patches.map(({ part, file }) => `${dryRun ? "Would keep" : "Kept"} your edit of ${part} in ${shortPath(file)}.`),
    ...parts
      .filter((part) => !patches.some((one) => one.part === part))
      .map((part) => `${dryRun ? "Would drop" : "Dropped"} the patch of ${part}.`),
  ];
  const commit =
    result.lockfileChanged && !dryRun && !flags.global ? ["Commit skilloci.patches/ with the lockfile."] : [];
  return { result, lines: [...said, ...changeLines(result), ...commit, ...nextLines(result)] };
};
