import { sbom } from "../../lib/operations/sbom.ts";
import { formatSbom } from "../../lib/sbom/document.ts";
import type { Command } from "../command.ts";
import { count, shortPath } from "../format.ts";
import { registryOptions, scopeOptions, trustOptions } from "../options.ts";

export const run: Command = async ({ args: [reference], flags, common }) => {
  const options = { ...common, ...scopeOptions(flags), ...trustOptions(flags), ...registryOptions(flags) };
  const result = await sbom({ ...options, reference, plugin: flags.plugin, output: flags.output });
  if (result.output === undefined) return { result, lines: formatSbom(result.sbom).trimEnd().split("\n") };
  return {
    result,
    lines: [`Wrote ${count(result.sbom.components.length, "component")} to ${shortPath(result.output)}`],
  };
};
