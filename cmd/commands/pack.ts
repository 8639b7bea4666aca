import { SkillociError } from "../../lib/errors.ts";
import { pack } from "../../lib/operations/pack.ts";
import type { Command } from "../command.ts";
import { registryOptions } from "../options.ts";
import { packagesOptions } from "../packages-report.ts";
import { publishOptions, publishReport } from "../publish.ts";

export const run: Command = async (invocation) => {
  const { args, flags } = invocation;
  const { output } = flags;
  if (!output)
    throw new SkillociError("invalid-input", "--output is missing", { hint: "Run `skilloci pack --output FILE.tar`." });
  const result = await pack({
    ...publishOptions(invocation, args[0]),
    ...registryOptions(flags),
    ...packagesOptions(flags),
    output,
  });
  return { result, lines: publishReport(result.dryRun ? "Would pack" : "Packed", `oci-archive:${output}`, result) };
};
