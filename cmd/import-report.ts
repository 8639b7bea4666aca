import type { ImportPlan } from "../lib/import/plan.ts";
import type { ImportSourceResult } from "../lib/operations/import-source.ts";
import type { InstallResult } from "../lib/sync/result.ts";
import { shortPath } from "./format.ts";
import { capabilityLines, heading } from "./install-report.ts";
import type { Line } from "./terminal.ts";

const CONTENT = {
  same: "the same content",
  newest: "the newest content, since what is installed cannot be had",
  locked: "which is locked already; an edit goes only to the backups",
};

export function planLines({ imported, sources, left, replaced }: ImportPlan): Line[] {
  const section = (title: string, lines: readonly string[]): Line[] =>
    lines.length > 0 ? [heading(title), ...lines] : [];
  return [
    ...section(
      "To take over:",
      imported.map(({ name, installer, bundle, content, patched }) => {
        const edits = patched.length > 0 ? `; your edit of ${patched.join(", ")} becomes a patch` : "";
        return `  ${name} (${installer}) as ${bundle}, ${CONTENT[content]}${edits}`;
      }),
    ),
    ...section(
      "To lock, unsigned:",
      sources.flatMap(({ name, source, commit = "", capabilities, omitted }) => [
        `  ${name}: ${source} at ${commit.slice(0, 12)}`,
        ...capabilityLines(capabilities, "    "),
        ...omitted.map((line) => `    left out: ${line}`),
      ]),
    ),
    ...section(
      "To back up, and then replace or take out:",
      replaced.map(({ path, entry }) => `  ${entry ? `${entry} in ` : ""}${shortPath(path)}`),
    ),
    ...section(
      "To leave as it is:",
      left.map(({ name, installer, reason }) => `  ${name} (${installer}): ${reason}`),
    ),
  ];
}

export function wayBackLines({ backups }: InstallResult, global: boolean | undefined): Line[] {
  if (backups.length === 0) return [];
  return [
    heading(
      `To go back, run \`skilloci remove NAME${global ? " --global" : ""}\` for each bundle, and copy these backups into place:`,
    ),
    ...backups.map(({ path, backup }) => `  ${backup} -> ${shortPath(path)}`),
  ];
}

export function sourceLines({ dryRun, out, name, parts, settings, leftOut }: ImportSourceResult): Line[] {
  return [
    `${dryRun ? "Would write" : "Wrote"} ${parts.join(", ")} to ${shortPath(out)}.`,
    ...leftOut.map((line) => `Left out: ${line}.`),
    ...settings.map((key) => `A secret became a setting. Once it is installed: skilloci config ${name} ${key} --stdin`),
    "Read it before you share it. The originals stay, so take them out when you install it.",
  ];
}
