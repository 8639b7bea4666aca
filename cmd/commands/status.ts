import { type Advice, hintFrom } from "../../lib/errors.ts";
import { type BundleStatus, type HarnessStatus, type StatusResult, status } from "../../lib/operations/status.ts";
import { scopeFlags } from "../../lib/project/scope-flags.ts";
import type { ScopeOptions } from "../../lib/project/workspace.ts";
import { describeStopped } from "../../lib/sync/managed.ts";
import { describeDeprecation } from "../../lib/trust/deprecation.ts";
import type { Command } from "../command.ts";
import { atMost, shortPath, table } from "../format.ts";
import { disabledLines, heading, levelLines, namesOf } from "../install-report.ts";
import { scopeOptions } from "../options.ts";
import type { Line } from "../terminal.ts";

const STATES: Readonly<Record<BundleStatus["state"], string | Advice>> = {
  installed: "installed",
  behind: (command) => `another version is installed; run ${command("pull")}`,
  "not-installed": (command) => `not installed; run ${command("pull")}`,
  unlocked: (command) => `installed, but not in the lockfile; run ${command("remove")} with its name`,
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
    result.bundles.length > 0
      ? result.bundles.flatMap((bundle) => bundleLines(bundle, flags))
      : [`No bundle is installed in ${result.root}.`];
  return { result, lines: [...bundles, ...levelLines(result), ...policies, ...result.harnesses.flatMap(harnessLines)] };
};

function projectLines(project: NonNullable<StatusResult["projects"]>[number]): Line[] {
  const title = heading(project.scope === "user" ? "The global install" : project.root);
  if ("problem" in project) return [title, { text: `  ${project.problem}`, style: "warning" }];
  const scope = project.scope === "user" ? { global: true } : { project: project.root };
  return [title, ...project.bundles.flatMap((bundle) => stateLines(bundle, scope, "  "))];
}

function stateLines(
  { name, version, state, unsigned, objection, deprecated }: BundleStatus,
  scope: ScopeOptions,
  indent = "",
): Line[] {
  const onDisk = objection ? (objection.isOnDisk ? ", and still on disk" : ", and not installed") : "";
  const text = `${indent}${[name, version].filter(Boolean).join(" ")}: ${unsigned ? "UNSIGNED, " : ""}${hintFrom(STATES[state], () => scopeFlags(scope))}${onDisk}`;
  const isFine = state === "installed" && !unsigned;
  return [
    isFine && indent ? text : { text, style: isFine ? "heading" : "warning" },
    ...(deprecated
      ? [{ text: `${indent}  This version ${describeDeprecation(deprecated)}`, style: "warning" } as const]
      : []),
    ...(objection ? [`${indent}  ${objection.reason}`, `${indent}  next: ${objection.hint}`] : []),
  ];
}

function bundleLines(bundle: BundleStatus, scope: ScopeOptions): Line[] {
  const { repository, linkedRoot, places, parts = [], excluded, disabled = [] } = bundle;
  const origin = linkedRoot ? `linked to ${shortPath(linkedRoot)}` : repository && `from ${repository}`;
  const on = parts.filter((part) => !disabled.includes(part));
  return [
    ...stateLines(bundle, scope),
    ...(origin ? [`  ${origin}`] : []),
    ...places.map((place) => `  in ${shortPath(place)}`),
    ...(on.length > 0 ? [`  parts: ${namesOf(on)}`] : []),
    ...(excluded ? [`  left out by the lockfile: ${excluded.join(", ")}`] : []),
    ...disabledLines(disabled),
  ];
}

function harnessLines({ harness, installed, others, advice, managed }: HarnessStatus): Line[] {
  const problems = [...describeStopped(managed?.stopped ?? []), ...advice];
  return [
    "",
    heading(`${harness}: ${installed ? "installed for" : "detected, and not installed for"}`),
    ...atMost(20, table(others.map(({ kind, name, path }) => [`not ours: ${kind}`, name, shortPath(path)]))),
    ...(managed?.files.length ? [`  managed by ${managed.files.join(", ")}; not read: ${managed.unseen}`] : []),
    ...(managed?.problems ?? []).map((problem) => ({ text: `  ${problem}`, style: "warning" }) as const),
    ...problems.flatMap(({ problem, fix }) => [{ text: `  ${problem}`, style: "warning" } as const, `    fix: ${fix}`]),
  ];
}
