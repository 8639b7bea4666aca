import { SkillociError } from "../../lib/errors.ts";
import { remove } from "../../lib/operations/remove.ts";
import { removeHarness } from "../../lib/operations/remove-harness.ts";
import type { Command } from "../command.ts";
import { changeLines } from "../install-report.ts";
import { scopeOptions, writeOptions } from "../options.ts";

export const run: Command = async ({ args: [name], flags, common }) => {
  const options = { ...common, ...scopeOptions(flags), ...writeOptions(flags) };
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
