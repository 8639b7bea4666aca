import { SkillociError } from "../../lib/errors.ts";
import { type EnforcedProject, type EnforceResult, enforce } from "../../lib/operations/enforce.ts";
import type { Command } from "../command.ts";
import { count } from "../format.ts";
import { registryOptions } from "../options.ts";
import type { Line } from "../terminal.ts";

export const run: Command = async ({ flags, common }) => {
  const result = await enforce({
    ...common,
    ...registryOptions(flags),
    policy: flags.policy,
    dryRun: flags["dry-run"],
  });
  if (result.policies.length === 0)
    return {
      result,
      lines: ["There is no policy here, so nothing is forbidden. docs/policy.md shows how to add one."],
    };
  const lines = [
    ...result.policies.map((policy) => `Policy: ${policy}`),
    ...result.projects.flatMap((project) => projectLines(project, result.dryRun)),
    ...summary(result),
  ];
  return { result, lines, failure: result.ok ? undefined : unfinished(result) };
};

function projectLines({ root, scope, removed }: EnforcedProject, dryRun: boolean): Line[] {
  if (removed.length === 0) return [];
  return [
    { text: scope === "user" ? "The global install" : root, style: "heading" },
    ...removed.map(({ name, reason, vendored }) => {
      const outcome = vendored ? "left the committed files of" : dryRun ? "would remove" : "removed";
      return `  ${outcome} ${name}: ${reason}`;
    }),
  ];
}

function summary({ projects, dryRun }: EnforceResult): Line[] {
  const affected = projects.filter(({ removed }) => removed.length > 0).length;
  const checked = count(projects.filter(({ problem, removed }) => !problem || removed.length > 0).length, "project");
  if (affected === 0) return [{ text: `Nothing forbidden is installed in ${checked}.`, style: "good" }];
  const text = `Found forbidden bundles in ${affected} of ${checked}. No lockfile ${dryRun ? "would be" : "was"} changed.`;
  return dryRun ? [text] : [text, "Restart open agent sessions: they keep the text that they have loaded."];
}

function unfinished({ projects }: EnforceResult): SkillociError {
  const details = projects.flatMap(({ root, problem, removed }) => [
    ...(problem ? [`${root}: ${problem}`] : []),
    ...removed.filter(({ vendored }) => vendored).map(({ name }) => `${root}: the files of ${name} are committed`),
  ]);
  return new SkillociError("drift", "Some projects may still hold what the policy forbids", {
    details,
    hint: "Put each right, and run `skilloci enforce` again. Committed files go with `skilloci update` or `skilloci remove NAME`, and a commit.",
  });
}
