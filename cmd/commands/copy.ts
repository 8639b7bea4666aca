import { copy } from "../../lib/operations/copy.ts";
import type { Command } from "../command.ts";
import { count } from "../format.ts";
import { registryOptions, trustOptions } from "../options.ts";
import { packageLines, packagesOptions } from "../packages-report.ts";

export const run: Command = async ({ args: [source = "", destination = ""], flags, common }) => {
  const options = { ...common, ...registryOptions(flags), ...trustOptions(flags), ...packagesOptions(flags) };
  const result = await copy({ ...options, source, destination, force: flags.force });
  const place = result.tag ? `${result.destination}:${result.tag}` : result.destination;
  return {
    result,
    lines: [
      { text: `Copied to ${place}, with ${count(result.referrers.length, "attachment")}`, style: "good" },
      `  ${result.digest}`,
      ...(result.signer ? [`  Signed by ${result.signer}`] : []),
      ...packageLines(result.packages),
    ],
  };
};
