import { SkillociError } from "../lib/errors.ts";
import type { RemoveEverywhereResult } from "../lib/operations/remove-everywhere.ts";
import type { Outcome } from "./command.ts";
import { shortPath } from "./format.ts";

export function mandatoryLines(names: readonly string[]): string[] {
  return names.map((name) => `${name} stays, because the policy's \`install\` names it.`);
}

export function everywhereOutcome(result: RemoveEverywhereResult): Outcome {
  const { dryRun, projects, changes, tracked, vanished, problems } = result;
  const lines = [
    ...projects.flatMap(({ root, removed, mandatory, vendored }) => [
      ...(removed.length > 0 ? [`${dryRun ? "Would remove" : "Removed"} ${removed.join(", ")} from ${root}`] : []),
      ...vendored.map((name) => `The committed files of ${name} stay. \`skilloci remove --all\` there takes them out.`),
      ...mandatoryLines(mandatory),
    ]),
    ...tracked.map(
      (path) =>
        `${dryRun ? "Would change" : "Changed"} ${shortPath(path)}, which git tracks. Commit that only if your colleagues leave too.`,
    ),
    ...vanished.map((root) => `${root} is gone. If it was moved, run this command again in its new place.`),
    ...(dryRun ? changes.map(({ action, path }) => `would ${action} ${shortPath(path)}`) : []),
  ];
  const [first] = problems;
  if (first) {
    const failure = new SkillociError(first.code, "Some places were left as they are, and so was the launcher", {
      details: problems.flatMap(({ root, message, details }) => [`${root}: ${message}`, ...details]),
      hint: "Settle those and run the command again. --force backs up your edits and goes on.",
    });
    return { result, lines, failure };
  }
  const isOut = !dryRun && projects.every(({ mandatory }) => mandatory.length === 0);
  const end = "Your lockfiles, keys, settings, data and backups stay. You can now delete the program.";
  return { result, lines: isOut ? [...lines, end] : lines };
}
