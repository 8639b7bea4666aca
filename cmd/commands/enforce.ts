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
    harnesses: flags.harness,
    dryRun: flags["dry-run"],
  });
  if (result.policies.length === 0)
    return {
      result,
      lines: ["There is no policy here, so nothing is forbidden. docs/guides/policy.md shows how to add one."],
    };
  const lines = [
    ...result.policies.map((policy) => `Policy: ${policy}`),
    ...result.installed.flatMap((bundle) => installLines(bundle, result.dryRun)),
    ...result.projects.flatMap((project) => projectLines(project, result.dryRun)),
    ...summary(result),
  ];
  return { result, lines, failure: result.ok ? undefined : unfinished(result) };
};

function installLines(bundle: EnforceResult["installed"][number], dryRun: boolean): Line[] {
  const { name, version, changed, backups = [], problem } = bundle;
  const what = [name, version].filter(Boolean).join(" ");
  if (problem) return [];
  return [
    changed
      ? `${dryRun ? "Would install" : "Installed"} ${what}, which is mandatory.`
      : `${what} is mandatory, and current.`,
    ...backups.map(({ backup }) => `  what was in its way is saved in ${backup}`),
  ];
}

function projectLines({ root, scope, removed }: EnforcedProject, dryRun: boolean): Line[] {
  if (removed.length === 0) return [];
  return [
    { text: scope === "user" ? "The global install" : root, style: "heading" },
    ...removed.map(({ name, reason, vendored, guardsKept }) => {
      if (guardsKept) return `  ${name} is mandatory, so its guards stay, and deny once it is revoked: ${reason}`;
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

function unfinished({ projects, installed }: EnforceResult): SkillociError {
  const missing = installed.flatMap(({ reference, problem }) => (problem ? [`${reference}: ${problem}`] : []));
  const details = projects.flatMap(({ root, problem, removed }) => [
    ...(problem ? [`${root}: ${problem}`] : []),
    ...removed.filter(({ vendored }) => vendored).map(({ name }) => `${root}: the files of ${name} are committed`),
  ]);
  if (missing.length > 0) {
    return new SkillociError("drift", "A mandatory bundle could not be installed", {
      details: [...missing, ...details],
      hint: "Put that right or tell whoever keeps the policy, then run `skilloci enforce` again.",
    });
  }
  return new SkillociError("drift", "Some projects may still hold what the policy forbids", {
    details,
    hint: "Put each right, and run `skilloci enforce` again. Committed files go with `skilloci update` or `skilloci remove NAME`, and a commit.",
  });
}
