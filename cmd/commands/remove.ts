import { SkillociError } from "../../lib/errors.ts";
import { remove } from "../../lib/operations/remove.ts";
import { removeHarness } from "../../lib/operations/remove-harness.ts";
import type { Command } from "../command.ts";
import { changeLines } from "../install-report.ts";
import { scopeOptions, writeOptions } from "../options.ts";
import { everywhereOutcome, mandatoryLines } from "../removal-report.ts";

export const run: Command = async ({ args: [name], flags, common }) => {
  const options = { ...common, ...scopeOptions(flags), ...writeOptions(flags) };
  if (flags.all || flags.everywhere) {
    const isScoped = flags.all || flags.global || flags.project !== undefined;
    if (name !== undefined || flags.harness || (flags.everywhere && isScoped)) {
      throw new SkillociError("invalid-input", "--all and --everywhere take every bundle, for every harness", {
        hint: "Give --all, with --global or --project if you like, or give --everywhere alone.",
      });
    }
    if (flags.everywhere) {
      const { removeEverywhere } = await import("../../lib/operations/remove-everywhere.ts");
      return everywhereOutcome(await removeEverywhere(options));
    }
    const result = await (await import("../../lib/operations/remove-all.ts")).removeAll(options);
    const lines = result.removed.length > 0 ? changeLines(result) : ["There is no bundle to remove here."];
    return { result, lines: [...lines, ...mandatoryLines(result.mandatory)] };
  }
  if (name !== undefined && !flags.harness) {
    const result = await remove({ ...options, name });
    return { result, lines: changeLines(result) };
  }
  if (name === undefined && flags.harness) {
    const result = await removeHarness({ ...options, harnesses: flags.harness });
    const back = `\`skilloci pull --harness ${flags.harness.join(",")}\` installs for it again.`;
    return { result, lines: [...changeLines(result), ...(result.dryRun ? [] : [back])] };
  }
  const problem = name === undefined ? "NAME is missing" : "A harness is dropped for all bundles at once";
  throw new SkillociError("invalid-input", problem, {
    advice: (command) =>
      `Run ${command("remove", "NAME")} for a bundle, or ${command("remove", "--harness ID")} for a harness.`,
  });
};
