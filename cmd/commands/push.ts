import { push } from "../../lib/operations/push.ts";
import type { Command } from "../command.ts";
import { registryOptions } from "../options.ts";
import { publishOptions, publishReport } from "../publish.ts";

export const run: Command = async (invocation) => {
  const [reference = "", dir] = invocation.args;
  const { flags } = invocation;
  const result = await push({
    ...publishOptions(invocation, dir),
    ...registryOptions(flags),
    reference,
    attest: flags.attest,
  });
  const verb = result.changed ? (result.dryRun ? "Would push" : "Pushed") : "Already published:";
  return { result, lines: publishReport(verb, `${result.repository}:${result.tag}`, result) };
};
