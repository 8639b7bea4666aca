import { dirname } from "node:path";
import { type Capability, titleOfPart } from "../lib/bundle/capabilities/model.ts";
import { type ReviewRow, reviewRows } from "../lib/bundle/capabilities/review.ts";
import type { BundleContents } from "../lib/bundle/summary.ts";
import type { HarnessReport } from "../lib/harness/place/render.ts";
import { describeLevel } from "../lib/launch/confine/level.ts";
import type { Applied } from "../lib/sync/apply.ts";
import type { InstalledSummary, InstallResult } from "../lib/sync/result.ts";
import { atMost, count, shortDigest, shortPath, table } from "./format.ts";
import type { Line } from "./terminal.ts";

const MAX_NAMED = 60;
const MAX_NAMED_IN_REPORT = 8;
const MAX_RUNNABLE_ROWS = 8;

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

export function lockfileLines({ dryRun, lockfile, lockfileChanged, global }: Applied): Line[] {
  if (!lockfileChanged) return [];
  return [
    dryRun ? `Would change ${shortPath(lockfile)}.` : `Changed ${shortPath(lockfile)}${global ? "" : "; commit that"}.`,
  ];
}

export function changeLines(applied: Applied): Line[] {
  const { changes, dryRun, committable } = applied;
  const shown = committable.map(shortPath).join(", ");
  const shared = shown
    ? [`Changed ${shown}, which git shows. skilloci's part is the same on every machine, so you can commit it.`]
    : [];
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
  patched,
}: Pick<InstalledSummary, "name" | "version" | "digest" | "signer" | "patched">): Line {
  const title = [name, version, digest && `(${shortDigest(digest)})`].filter(Boolean).join(" ");
  const patches = patched ? `, with an unsigned patch of ${patched.join(", ")}` : "";
  return signer
    ? heading(`${title}, signed by ${signer}${patches}`)
    : { text: `${title}, UNSIGNED${digest ? "" : " and local"}${patches}`, style: "warning" };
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
  return [...parts, ...(contents.instructions ? ["instructions"] : []), ...(router ? ["a router"] : [])].join(", ");
}

export function capabilityLines(capabilities: readonly Capability[], indent: string): string[] {
  return rowLines(reviewRows(capabilities), indent);
}

function rowLines(rows: readonly ReviewRow[], indent: string): string[] {
  return table(
    rows.map(({ label, name, detail }) => [label, `${name}${detail && `: ${detail}`}`]),
    indent,
  );
}

/** Where there are many rows, each kind gets one. Hooks and servers are the last to share a row, and are all named. */
export function runnableLines(capabilities: readonly Capability[]): string[] {
  const all = reviewRows(capabilities);
  const startsCode = (label: string): boolean => label === "hook" || label === "server";
  const folded = (isKept: (label: string) => boolean): ReviewRow[] =>
    [...new Set(all.map(({ label }) => label))].flatMap((label) => {
      const rows = all.filter((row) => row.label === label);
      if (rows.length === 1 || isKept(label)) return rows;
      const own = capabilities.filter(({ kind }) => kind === label);
      // A counted row stands for many, so "and 17 more" would count rows.
      const nameOf = ({ name, part }: Capability): string =>
        part && rows.length < own.length ? titleOfPart(part) : name;
      const names = [...new Set(own.map(nameOf))];
      // A value is listed once for each part that gets it.
      const isValue = label === "secret" || label === "setting";
      const amount = isValue ? names.length : own.length;
      return { label, name: `${amount} in all`, detail: namesOf(names, startsCode(label) ? names.length : 4) };
    });
  const rows = [all, folded(startsCode)].find(({ length }) => length <= MAX_RUNNABLE_ROWS) ?? folded(() => false);
  const title = rows.length < all.length ? "  New here (`skilloci inspect` shows each):" : "  New here:";
  return rows.length > 0 ? [title, ...rowLines(rows, "    ")] : [];
}

export function heading(text: string): Line {
  return { text, style: "heading" };
}

function bundleLines(bundle: InstalledSummary, changed: boolean): Line[] {
  const fresh = runnableLines(bundle.newCapabilities.filter(({ kind }) => kind !== "data"));
  const { parts, newHarnesses, disabled, loosened = [] } = bundle;
  const looser = loosened.map(({ name, detail }) => `  loosened: ${name}: ${detail}`);
  const what = parts
    ? Object.entries(parts).flatMap(([change, ids]) =>
        ids.length > 0 ? [`  ${change}: ${namesOf(ids, MAX_NAMED_IN_REPORT)}`] : [],
      )
    : changed
      ? [`  ${describeContents(bundle.contents)}`]
      : [];
  const where = bundle.harnesses.filter(({ harness }) => changed && newHarnesses.includes(harness));
  return [titleOf(bundle), ...what, ...disabledLines(disabled), ...looser, ...fresh, ...where.flatMap(harnessLines)];
}

export function disabledLines(disabled: readonly string[]): string[] {
  return disabled.length > 0 ? [`  switched off by you: ${disabled.join(", ")}`] : [];
}

export function namesOf(parts: readonly string[], limit = MAX_NAMED): string {
  const more = parts.length - limit;
  return more > 0 ? `${parts.slice(0, limit).join(", ")} and ${more} more` : parts.join(", ");
}

/** One line for what a harness got, and one for what it cannot take. */
function harnessLines({ harness, components }: HarnessReport): string[] {
  const placed = components.flatMap(({ component, tier, where }) =>
    where ? `${component}${tier === "verified" ? "" : ` (${tier})`}` : [],
  );
  const tops = new Set(components.flatMap(({ where }) => (where ? topOf(shortPath(where)) : [])));
  const lacking = components.flatMap(({ component, where, note }) =>
    where ? [] : component + (note ? ` (${note})` : ""),
  );
  return [
    ...(placed.length > 0 ? [`  ${harness}: ${placed.join(", ")}; in ${[...tops].join(", ")}`] : []),
    ...(lacking.length > 0 ? [`  ${harness} gets no ${lacking.join(", ")}`] : []),
  ];
}

/** The file or folder at the top of the project or the home folder. */
function topOf(path: string): string {
  return /^(~[/\\])?\.[\w-]+(?=[/\\])/.exec(path)?.[0] ?? path;
}
