import { buildIndex } from "../../lib/operations/build-index.ts";
import type { Command } from "../command.ts";
import { count, shortPath } from "../format.ts";
import { registryOptions, scopeOptions } from "../options.ts";

export const run: Command = async ({ flags, common, terminal }) => {
  const options = { ...common, ...scopeOptions(flags), ...registryOptions(flags), policy: flags.policy };
  const onChunk = flags.json ? undefined : (chunk: object): void => terminal.print([JSON.stringify(chunk)]);
  const result = await buildIndex({ ...options, output: flags.output, onChunk });
  const { bundles, output } = result;
  if (output === undefined) return { result, lines: [] };
  const total = bundles.reduce((sum, bundle) => sum + bundle.chunks, 0);
  const summary = `Wrote ${count(total, "chunk")} from ${count(bundles.length, "bundle")} to ${shortPath(output)}`;
  return { result, lines: [summary] };
};
