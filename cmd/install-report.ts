import { dirname } from "node:path";
import type { Capability } from "../lib/bundle/capabilities/model.ts";
import { reviewRows } from "../lib/bundle/capabilities/review.ts";
import type { BundleContents } from "../lib/bundle/summary.ts";
import type { HarnessReport } from "../lib/harness/place/render.ts";
import { describeLevel } from "../lib/launch/confine/level.ts";
import type { Applied } from "../lib/sync/apply.ts";
import type { InstalledSummary, InstallResult } from "../lib/sync/result.ts";
import { atMost, count, shortDigest, shortPath, table } from "./format.ts";
import type { Line } from "./terminal.ts";

const MAX_NAMED = 60;

export function installReport(result: InstallResult): Line[] {
  const changed = result.changes.length > 0;
  return [
    ...result.bundles.flatMap((bundle) => bundleLines(bundle, changed)),
    ...(changed || result.confinement?.level !== "sandbox" ? levelLines(result) : []),
    ...changeLines(result),
    ...nextLines(result),
  ];
}

export function levelLines({ confinement }: Pick<InstallResult, "confinement">): Line[] {
  if (!confinement) return [];
  return [{ text: describeLevel(confinement), style: confinement.level === "sandbox" ? "faint" : "warning" }];
}

export function nextLines({ next }: InstallResult): Line[] {
  return next.length > 0
    ? ["", heading("Before the harness loads it all, unless you have already:"), ...atMost(40, next)]
    : [];
}

export function lockfileLines({ dryRun, lockfile, lockfileChanged }: Applied): Line[] {
  if (!lockfileChanged) return [];
  return [dryRun ? `Would change ${shortPath(lockfile)}.` : `Changed ${shortPath(lockfile)}; commit that.`];
}

export function changeLines(applied: Applied): Line[] {
  const { changes, dryRun, committable } = applied;
  const shared = committable.map(
    (path) =>
      `Changed ${shortPath(path)}, which git shows. skilloci's part of it is the same on every machine, so you can commit it.`,
  );
  const lock = [...lockfileLines(applied), ...(dryRun ? [] : shared), ...dispatchLines(applied)];
  if (changes.length === 0 && dryRun && lock.length > 0) return lock;
  if (changes.length === 0) return [{ text: "Everything is in place.", style: "good" }, ...lock];
  if (dryRun) return [...changes.map(({ action, path }) => `would ${action} ${shortPath(path)}`), ...lock];
  const past = { add: "added", update: "updated", remove: "removed" };
  const tally = Object.entries(past).flatMap(([action, word]) => {
    const amount = changes.filter((change) => change.action === action).length;
    return amount > 0 ? [`${amount} ${word}`] : [];
  });
  const places = new Set(changes.map(({ path }) => dirname(path)));
  return [{ text: `Done: ${tally.join(", ")}, in ${count(places.size, "folder")}.`, style: "good" }, ...lock];
}

function dispatchLines({ dispatch = [], dryRun }: Applied): string[] {
  return dispatch.map(({ harness, path, needed, plugins }) =>
    plugins
      ? `${dryRun ? "Would update" : "Updated"} the plugin folders in ${shortPath(path)}, where ${harness} finds those of projects that are not trusted yet.`
      : needed
        ? `${dryRun ? "Would write" : "Wrote"} a dispatch entry in ${shortPath(path)}. It runs a project's hooks where ${harness} does not read them.`
        : `${dryRun ? "Would remove" : "Removed"} the dispatch entry in ${shortPath(path)}, which no project needs any more.`,
  );
}

export function titleOf({
  name,
  version,
  digest,
  signer,
}: Pick<InstalledSummary, "name" | "version" | "digest" | "signer">): Line {
  const title = [name, version, digest && `(${shortDigest(digest)})`].filter(Boolean).join(" ");
  return signer
    ? heading(`${title}, signed by ${signer}`)
    : { text: `${title}, UNSIGNED${digest ? "" : " and local"}`, style: "warning" };
}

export function describeContents(contents: BundleContents): string {
  const { skills, commands, agents, hooks, mcpServers, router } = contents;
  const { workflows = [], outputStyles = [], rules = [], languageServers = [] } = contents;
  const amounts = {
    ...{ skill: skills, command: commands, subagent: agents, hook: hooks, "MCP server": mcpServers },
    ...{ workflow: workflows, "output style": outputStyles, rule: rules, "language server": languageServers },
  };
  const parts = Object.entries(amounts).flatMap(([noun, items]) =>
    items.length > 0 ? [count(items.length, noun)] : [],
  );
  return [...parts, ...(router ? ["a router"] : [])].join(", ");
}

export function capabilityLines(capabilities: readonly Capability[], indent: string): string[] {
  return table(
    reviewRows(capabilities).map(({ label, name, detail }) => [label, `${name}${detail && `: ${detail}`}`]),
    indent,
  );
}

export function heading(text: string): Line {
  return { text, style: "heading" };
}

function bundleLines(bundle: InstalledSummary, changed: boolean): Line[] {
  const runnable = bundle.newCapabilities.filter(({ kind }) => kind !== "data");
  const fresh = runnable.length > 0 ? ["  New here:", ...capabilityLines(runnable, "    ")] : [];
  const { parts, newHarnesses, disabled, loosened = [] } = bundle;
  const looser = loosened.map(({ name, detail }) => `  loosened: ${name}: ${detail}`);
  const what = parts
    ? Object.entries(parts).flatMap(([change, ids]) => (ids.length > 0 ? [`  ${change}: ${namesOf(ids)}`] : []))
    : changed
      ? [`  ${describeContents(bundle.contents)}`]
      : [];
  const where = bundle.harnesses.filter(({ harness }) => changed && newHarnesses.includes(harness));
  return [titleOf(bundle), ...what, ...disabledLines(disabled), ...looser, ...fresh, ...where.flatMap(harnessLines)];
}

export function disabledLines(disabled: readonly string[]): string[] {
  return disabled.length > 0 ? [`  switched off by you: ${disabled.join(", ")}`] : [];
}

export function namesOf(parts: readonly string[]): string {
  const more = parts.length - MAX_NAMED;
  return more > 0 ? `${parts.slice(0, MAX_NAMED).join(", ")} and ${more} more` : parts.join(", ");
}

function harnessLines({ harness, components }: HarnessReport): string[] {
  const rows = components.map(({ component, tier, where, note }) => [
    component,
    tier,
    [where && shortPath(where), note && (where ? `(${note})` : note)].filter(Boolean).join(" "),
  ]);
  return [`  ${harness}:`, ...table(rows, "    ")];
}
