import { SkillociError } from "../../lib/errors.ts";
import { isGitReference } from "../../lib/git/name.ts";
import { diff } from "../../lib/operations/diff.ts";
import { scopeFlags } from "../../lib/project/scope-flags.ts";
import type { Command, Invocation, Outcome } from "../command.ts";
import { diffFormat, diffReport } from "../diff-report.ts";
import { editsReport } from "../edits-report.ts";
import { registryOptions, scopeOptions, trustOptions } from "../options.ts";

export const run: Command = async (invocation) => {
  const {
    args: [before, after],
    flags,
    common,
  } = invocation;
  if (before === undefined) return showEdits(invocation);
  if (after === undefined) {
    throw new SkillociError("invalid-input", "The second REF is missing", {
      hint: "Name two versions to compare them, or none to see your own edits.",
    });
  }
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

async function showEdits({ flags, common }: Invocation): Promise<Outcome> {
  const { listEdits } = await import("../../lib/operations/list-edits.ts");
  const result = await listEdits({
    ...common,
    ...scopeOptions(flags),
    ...registryOptions(flags),
    policy: flags.policy,
  });
  return { result, lines: editsReport(result, scopeFlags(flags)) };
}
