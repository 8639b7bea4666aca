import { isGitReference } from "../../lib/git/name.ts";
import { diff } from "../../lib/operations/diff.ts";
import type { Command } from "../command.ts";
import { diffFormat, diffReport } from "../diff-report.ts";
import { registryOptions, trustOptions } from "../options.ts";

export const run: Command = async ({ args: [before = "", after = ""], flags, common }) => {
  const format = diffFormat(flags);
  const options = { ...common, ...trustOptions(flags), ...registryOptions(flags), patch: flags.patch };
  const result = await diff({ ...options, before, after, plugin: flags.plugin });
  const named = { before, after };
  const unverified = (["before", "after"] as const).filter(
    (side) => result[side].signer === null && !result[side].folder && !isGitReference(named[side]),
  );
  const which =
    unverified.length === 2 ? "either version" : `the ${unverified[0] === "before" ? "first" : "second"} version`;
  const caveat = `No signature was verified for ${which}. To check one, add \`--key\` or \`--identity\`.`;
  return { result, lines: [...diffReport(result, format), ...(unverified.length > 0 ? ["", caveat] : [])] };
};
