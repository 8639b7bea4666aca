import { type BundleStatus, type HarnessStatus, type StatusResult, status } from "../../lib/operations/status.ts";
import type { Command } from "../command.ts";
import { atMost, shortPath, table } from "../format.ts";
import { disabledLines, heading, namesOf } from "../install-report.ts";
import { scopeOptions } from "../options.ts";
import type { Line } from "../terminal.ts";

const STATES = {
  installed: "installed",
  behind: "another version is installed; run `skilloci pull`",
  "not-installed": "not installed; run `skilloci pull`",
  unlocked: "installed, but not in the lockfile; run `skilloci remove` with its name",
  linked: "local",
  revoked: "REVOKED",
  forbidden: "FORBIDDEN by the policy",
};

export const run: Command = async ({ flags, common }) => {
  const result = await status({ ...common, ...scopeOptions(flags), all: flags.all, policy: flags.policy });
  const policies = result.policies.map(
    ({ from, serial, checkedAt, stale }) =>
      `Policy ${from}, serial ${serial}, checked ${checkedAt}${stale ? " (too long ago)" : ""}`,
  );
  if (result.projects) {
    const lines = result.projects.flatMap(projectLines);
    return { result, lines: [...(lines.length > 0 ? lines : ["Nothing is installed for this user."]), ...policies] };
  }
  const bundles =
    result.bundles.length > 0 ? result.bundles.flatMap(bundleLines) : [`No bundle is installed in ${result.root}.`];
  return { result, lines: [...bundles, ...policies, ...result.harnesses.flatMap(harnessLines)] };
};

function projectLines(project: NonNullable<StatusResult["projects"]>[number]): Line[] {
  const title = heading(project.scope === "user" ? "The global install" : project.root);
  if ("problem" in project) return [title, { text: `  ${project.problem}`, style: "warning" }];
  return [title, ...project.bundles.flatMap((bundle) => stateLines(bundle, "  "))];
}

function stateLines({ name, version, state, unsigned, objection }: BundleStatus, indent = ""): Line[] {
  const onDisk = objection ? (objection.isOnDisk ? ", and still on disk" : ", and not installed") : "";
  const text = `${indent}${[name, version].filter(Boolean).join(" ")}: ${unsigned ? "UNSIGNED, " : ""}${STATES[state]}${onDisk}`;
  const isFine = state === "installed" && !unsigned;
  return [
    isFine && indent ? text : { text, style: isFine ? "heading" : "warning" },
    ...(objection ? [`${indent}  ${objection.reason}`, `${indent}  next: ${objection.hint}`] : []),
  ];
}

function bundleLines(bundle: BundleStatus): Line[] {
  const { repository, linkedRoot, places, parts = [], excluded, disabled = [] } = bundle;
  const origin = linkedRoot ? `linked to ${shortPath(linkedRoot)}` : repository && `from ${repository}`;
  const on = parts.filter((part) => !disabled.includes(part));
  return [
    ...stateLines(bundle),
    ...(origin ? [`  ${origin}`] : []),
    ...places.map((place) => `  in ${shortPath(place)}`),
    ...(on.length > 0 ? [`  parts: ${namesOf(on)}`] : []),
    ...(excluded ? [`  left out by the lockfile: ${excluded.join(", ")}`] : []),
    ...disabledLines(disabled),
  ];
}

function harnessLines({ harness, installed, others, advice }: HarnessStatus): Line[] {
  return [
    "",
    heading(`${harness}: ${installed ? "installed for" : "detected, and not installed for"}`),
    ...atMost(20, table(others.map(({ kind, name, path }) => [`not ours: ${kind}`, name, shortPath(path)]))),
    ...advice.flatMap(({ problem, fix }) => [{ text: `  ${problem}`, style: "warning" } as const, `    fix: ${fix}`]),
  ];
}
