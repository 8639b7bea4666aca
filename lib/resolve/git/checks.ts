import { lineOf, reviewRows } from "../../bundle/capabilities/review.ts";
import type { BundleIndex } from "../../bundle/model.ts";
import { type Selection, selectParts } from "../../bundle/parts.ts";
import { describeServers } from "../../bundle/pins/status.ts";
import { contentsOf } from "../../bundle/summary.ts";
import type { Context } from "../../context.ts";
import { SkillociError } from "../../errors.ts";
import type { Locator } from "../../project/lockfile.ts";
import type { Session } from "../../session.ts";
import { concerning } from "../../source/compose/choice.ts";
import { groupByRule, placed } from "../../source/report.ts";
import type { Artifact } from "../artifact.ts";
import { capabilitiesOf } from "../capabilities.ts";
import type { GitOptions } from "../lock-entry.ts";

/** These are public already, and harm nobody who installs them. */
const AUTHORS_CONCERN = ["private-key", "literal-token"];
const WORTH_A_WARNING = ["invisible-unicode", "dangling-link", "differing-copy", "not-carried", "not-executable"];
const MAX_SHOWN = 20;

/** Refuses a source that would install broken or incomplete, as far as the chosen parts go. */
export function requireSound(
  { index, findings = [], plugins = [] }: Artifact,
  selection: Selection,
  context: Context,
): void {
  const found = concerning(findings, index, selection);
  const errors = found.filter(({ rule, severity }) => severity === "error" && !AUTHORS_CONCERN.includes(rule));
  if (errors.length > 0) {
    const rest = errors.length > MAX_SHOWN ? [`... and ${errors.length - MAX_SHOWN} more`] : [];
    throw new SkillociError("lint-failed", `${index.name} cannot be installed from git as it is`, {
      details: [...errors.slice(0, MAX_SHOWN).map(placed), ...rest],
      hint:
        plugins.length > 1
          ? `Take one of its plugins with --plugin: ${plugins.join(", ")}.`
          : "Take only the sound skills with --skill NAME. For submodules and LFS files, clone it and use `skilloci link`.",
    });
  }
  if (plugins.length > 1 && !selection.skills)
    context.warn(`${index.name} is read as one bundle; --plugin NAME takes one of its ${plugins.length} plugins`);
  for (const [rule, [first, ...rest]] of groupByRule(found)) {
    if (!first || !WORTH_A_WARNING.includes(rule)) continue;
    context.warn(`${index.name}: ${placed(first)}${rest.length > 0 ? ` (and ${rest.length} more)` : ""}`);
  }
}

/** A server that was accepted unpinned in `earlier` is not asked about again. */
export async function requirePinsOrConsent(
  chosen: BundleIndex,
  earlier: () => Promise<BundleIndex | undefined>,
  { allowUnpinned }: GitOptions,
  context: Context,
): Promise<void> {
  const unpinned = (index?: BundleIndex): string[] =>
    (index ? describeServers(index) : []).flatMap(({ name, pinned, pinnable, label }) =>
      pinnable && !pinned ? [`${name}: ${label}`] : [],
    );
  const loose = unpinned(chosen);
  const accepted = loose.length > 0 && !allowUnpinned ? unpinned(await earlier()) : loose;
  const details = loose.filter((server) => !accepted.includes(server));
  if (details.length > 0) {
    throw new SkillociError("unpinned", "The lockfile would not fix what these MCP servers run", {
      details,
      hint: "Pass --allow-unpinned to run whatever their registry serves, or leave one out with --exclude server:NAME.",
    });
  }
  for (const { name, pinned, label } of describeServers(chosen))
    if (!pinned) context.warn(`MCP server ${name}: ${label}`);
}

/** Nobody signs a git source, so it takes the flag or a person's yes. */
export async function requireConsent(
  session: Session,
  { repository, commit = "" }: Locator,
  artifact: Artifact,
  selection: Selection,
  { confirmUnsigned }: GitOptions,
): Promise<void> {
  const { index } = artifact;
  const chosen = selectParts(index, selection);
  const capabilities = (await capabilitiesOf(session, artifact, selection)).list;
  const { name, version } = index;
  if (await confirmUnsigned?.({ name, version, repository, commit, contents: contentsOf(chosen), capabilities }))
    return;
  const listed = reviewRows(capabilities).map((row) => `can run or reach: ${lineOf(row)}`);
  throw new SkillociError("unsigned", `${name} comes from git, where nobody signed it, so nothing was installed`, {
    details: confirmUnsigned ? [] : listed,
    hint: `If you trust ${repository}, run the same command with --allow-unsigned. \`skilloci inspect\` shows all that it holds.`,
  });
}
