import { deprecate } from "../../lib/operations/deprecate.ts";
import { describeDeprecation } from "../../lib/trust/deprecation.ts";
import type { Command } from "../command.ts";
import { registryOptions, signingOptions } from "../options.ts";

export const run: Command = async (invocation) => {
  const { args, flags, common } = invocation;
  const { message, use, undo } = flags;
  const options = { ...common, ...registryOptions(flags), ...signingOptions(invocation) };
  const result = await deprecate({ ...options, reference: args[0] ?? "", message, use, undo });
  const { repository, tag, digest, deprecated, signer } = result;
  const name = tag ? `${repository}:${tag}` : `${repository}@${digest}`;
  const text = `${name} ${deprecated ? describeDeprecation(deprecated) : "is not deprecated"}`;
  return { result, lines: [{ text, style: "good" }, `  signed by ${signer}`] };
};
