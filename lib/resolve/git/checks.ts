import { lineOf, reviewRows } from "../../bundle/capabilities/review.ts";
import { partsOf, type Selection, selectParts, whyOmitted } from "../../bundle/parts.ts";
import { describeServers } from "../../bundle/pins/status.ts";
import { contentsOf } from "../../bundle/summary.ts";
import type { Context } from "../../context.ts";
import { SkillociError } from "../../errors.ts";
import type { Locator } from "../../project/lockfile.ts";
import type { Session } from "../../session.ts";
import { concerning } from "../../source/compose/choice.ts";
import { isFault } from "../../source/faulty.ts";
import { groupByRule, placed } from "../../source/report.ts";
import type { Artifact } from "../artifact.ts";
import { capabilitiesOf } from "../capabilities.ts";
import type { GitOptions } from "../lock-entry.ts";

const WORTH_A_WARNING = [
  "invisible-unicode",
  "dangling-link",
  "differing-copy",
  "not-executable",
  "dependencies",
  "garbled",
];
const MAX_SHOWN = 20;

/** What cannot work was left out already. This refuses where that is a required guard, a chosen skill, or everything. */
export function requireSound(
  { index, findings = [], plugins = [] }: Artifact,
  selection: Selection,
  context: Context,
): void {
  const refuse = (causes: readonly string[], hint: string): never => {
    const rest = causes.length > MAX_SHOWN ? [`... and ${causes.length - MAX_SHOWN} more`] : [];
    const details = [...causes.slice(0, MAX_SHOWN), ...rest];
    throw new SkillociError("lint-failed", `${index.name} cannot be installed from git as it is`, { details, hint });
  };
  const faults = findings.filter(isFault);
  const { extras = [], languageServers = [] } = index.components;
  if (faults.length > 0 && partsOf(index).length + extras.length + languageServers.length === 0)
    refuse(faults.map(placed), "Nothing else is in it. Tell its author.");
  const lacking = selection.skills?.flatMap((name) => whyOmitted(index, `skill:${name}`) ?? []) ?? [];
  if (lacking.length > 0) refuse(lacking, "Tell its author. Without that --skill, the rest installs.");
  const chosen = partsOf(selectParts(index, selection)).map(({ id }) => id);
  const needed = faults.filter(({ part = "" }) => chosen.includes(part));
  const flags = [...new Set(needed.map(({ part }) => `--exclude ${part}`))].join(" ");
  if (needed.length > 0)
    refuse(needed.map(placed), `Tell its author. To go without what is broken, pull it with ${flags}`);

  const loose = describeServers(selectParts(index, selection)).filter(({ pinned }) => !pinned);
  for (const kind of new Set(loose.map(({ kind }) => kind))) {
    const [first, ...others] = loose.filter((server) => server.kind === kind);
    const likewise = others.length > 0 ? ` (likewise ${others.map(({ name }) => name).join(", ")})` : "";
    context.warn(`MCP server ${first?.name}: ${first?.label}${likewise}`);
  }
  const found = concerning(findings, index, selection);
  if (plugins.length > 1 && !selection.skills)
    context.warn(`${index.name} is read as one bundle; --plugin NAME takes one of its ${plugins.length} plugins`);
  for (const [rule, [first, ...rest]] of groupByRule(found)) {
    if (!first || !WORTH_A_WARNING.includes(rule)) continue;
    context.warn(`${index.name}: ${placed(first)}${rest.length > 0 ? ` (and ${rest.length} more)` : ""}`);
  }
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
    hint: `If you trust ${repository}, run the same command with --allow-unsigned. To see all that it holds, run \`skilloci inspect\` with the same reference.`,
  });
}
