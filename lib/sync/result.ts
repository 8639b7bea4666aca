import { compareCapabilities, type Loosening } from "../bundle/capabilities/compare.ts";
import { type Capability, withSigners } from "../bundle/capabilities/model.ts";
import type { Selection } from "../bundle/parts.ts";
import { type BundleContents, contentsOf } from "../bundle/summary.ts";
import type { HarnessReport } from "../harness/place/render.ts";
import { type ConfinementLevel, confinementLevel } from "../launch/confine/level.ts";
import { profilesOf } from "../project/harness-choice.ts";
import { recordedEntry } from "../project/installed.ts";
import type { Project } from "../project/project.ts";
import { knownDeprecation } from "../resolve/deprecation.ts";
import { describeDeprecation } from "../trust/deprecation.ts";
import type { Deprecation } from "../trust/deprecation-model.ts";
import type { Applied } from "./apply.ts";
import type { PartChanges } from "./changed-parts.ts";
import type { DesiredState } from "./compare.ts";
import { hasLauncher, LAUNCHER_FIX, LAUNCHER_PROBLEM, needsLauncher } from "./launcher.ts";
import { summariseLosses } from "./losses.ts";
import { describeStopped, managedReports } from "./managed.ts";
import type { Planned } from "./plan.ts";
import type { RenderedBundle } from "./render.ts";
import { missingLines } from "./settings.ts";
import { describeWithheld } from "./withheld.ts";

export interface InstalledSummary {
  readonly name: string;
  readonly repository?: string;
  readonly version?: string;
  /** Absent for a linked working tree. */
  readonly digest?: string;
  /** Null when it is unsigned. */
  readonly signer: string | null;
  /** The parts that an unsigned patch changes, if any. */
  readonly patched?: readonly string[];
  readonly deprecated?: Deprecation;
  readonly contents: BundleContents;
  /** What can run or reach out, and whom it trusts, that the install before could not. */
  readonly newCapabilities: readonly Capability[];
  /** The limits of the install before that are gone or weaker. */
  readonly loosened?: readonly Loosening[];
  readonly harnesses: readonly HarnessReport[];
  /** How its parts differ from those installed before. Absent on a first install. */
  readonly parts?: PartChanges;
  /** The harnesses that it was not installed for before. */
  readonly newHarnesses: readonly string[];
  /** The parts that this user switched off. */
  readonly disabled: readonly string[];
}

export interface InstallResult extends Applied {
  readonly bundles: readonly InstalledSummary[];
  /** What the user still has to do before the harnesses load it all. */
  readonly next: readonly string[];
  /** How far this machine confines hooks and servers. Absent when the bundles have none. */
  readonly confinement?: ConfinementLevel;
  /** From `auto`: one line on what it could not do. */
  readonly notice?: string;
}

export async function installResult(
  project: Project,
  { desired, plan }: Planned,
  applied: Applied,
): Promise<InstallResult> {
  const { context } = project;
  const { install, profiles } = desired;
  const bundles = await Promise.all(install.map((rendered) => summaryOf(project, desired, rendered)));
  for (const { name, version, deprecated } of bundles)
    if (deprecated) context.warn(`${version ? `${name} ${version}` : name} ${describeDeprecation(deprecated)}`);
  const isChanged = applied.changes.length > 0;
  const isNews = ({ name, parts, newHarnesses }: InstalledSummary): boolean =>
    !parts ||
    parts.added.length + parts.updated.length + newHarnesses.length > 0 ||
    // An earlier skilloci may have installed what this one takes out.
    plan.differences.some(({ bundle, problem }) => bundle === name && problem === "outdated");
  const titleOf = (id: string): string => profiles.find((profile) => profile.id === id)?.title ?? id;
  const losses = bundles
    .filter((bundle) => isChanged && isNews(bundle))
    .flatMap(({ harnesses }) =>
      harnesses.flatMap(({ harness, warnings }) => warnings.map((text) => ({ harness: titleOf(harness), text }))),
    );
  const unserved = install.flatMap(({ name, withheld = [] }) => withheld.map((one) => describeWithheld(name, one)));
  for (const warning of new Set([...summariseLosses(losses), ...unserved])) context.warn(warning);

  const managed = await managedReports(desired, context);
  for (const { title, stopped, problems } of managed) {
    const sentences = describeStopped(stopped).map(({ problem, fix }) => `${problem}. ${fix}`);
    for (const sentence of [...problems, ...sentences]) context.warn(`${title}: ${sentence}`);
  }

  const hasNewParts = (name: string): boolean => bundles.find((one) => one.name === name)?.parts?.added.length !== 0;
  const approvals = isChanged
    ? await (await import("./approvals.ts")).approvalsOwed(desired, applied.changes, hasNewParts, managed, context)
    : [];
  const launcher = install.some(needsLauncher) && !hasLauncher(context) ? [`${LAUNCHER_PROBLEM}. ${LAUNCHER_FIX}`] : [];
  const confinement = install.some(({ code }) => code) &&
    !applied.dryRun && { confinement: await confinementLevel(context) };
  const unset = install.flatMap(({ name, settings }) => missingLines(name, settings));
  return { ...applied, ...confinement, bundles, next: [...launcher, ...unset, ...approvals] };
}

async function summaryOf(project: Project, desired: DesiredState, now: RenderedBundle): Promise<InstalledSummary> {
  const { name, bundle, digest, signer = null, reports, disabled = [] } = now;
  const { ledger } = desired.state;
  const earlier = ledger.local.bundles.has(name) ? await profilesOf(project, ledger.harnesses).catch(() => []) : [];
  const locked = now.linkedRoot ? undefined : desired.lock.bundles.get(name);
  return {
    name,
    repository: locked?.repository,
    ...(locked?.patches && { patched: Object.keys(locked.patches) }),
    deprecated: locked && (await knownDeprecation(project.session, locked)),
    version: bundle.version,
    digest,
    signer,
    contents: contentsOf(bundle),
    ...(await differences(project, desired, now)),
    harnesses: reports,
    newHarnesses: reports.map(({ harness }) => harness).filter((id) => !earlier.some((profile) => profile.id === id)),
    disabled,
  };
}

/** What can newly run, and which parts changed, since the install before. */
async function differences(
  { session, workspace, state }: Project,
  { lock }: DesiredState,
  now: RenderedBundle,
): Promise<Pick<InstalledSummary, "newCapabilities" | "loosened" | "parts">> {
  const { name } = now;
  const before = state.ledger.local.bundles.get(name);
  const selection = state.project.bundles.get(name)?.selection ?? state.lock.bundles.get(name) ?? {};
  const listed = ({ skills, exclude = [] }: Selection = {}): string =>
    JSON.stringify([skills?.toSorted(), exclude.toSorted()]);
  if (
    before &&
    before.digest === now.digest &&
    before.signer === now.signer &&
    listed(selection) === listed(now.selection)
  ) {
    return { newCapabilities: [], parts: now.digest ? { added: [], updated: [], removed: [] } : undefined };
  }

  const listOf = (signer: string | undefined): string[] => (signer ? [signer] : []);
  const current = withSigners(await now.capabilities(), listOf(now.signer));
  const locked = lock.bundles.get(name);
  if (!before?.digest || !locked) return { newCapabilities: current.list };
  const [{ earlierVersion }, { changedParts }] = await Promise.all([
    import("../resolve/review.ts"),
    import("./changed-parts.ts"),
  ]);
  const entry = [state.lock.bundles.get(name), locked].find((one) => one?.digest === before.digest);
  const locator = entry ??
    recordedEntry(session.context, state, name) ?? { repository: locked.repository, digest: before.digest };
  const earlier = await earlierVersion(session, workspace, locator, selection, now.bundle);
  const { added, changed, loosened } = compareCapabilities(
    withSigners(earlier.capabilities, listOf(before.signer)),
    current,
  );
  const fresh = new Set([...added, ...changed].map(({ digest }) => digest));
  return {
    newCapabilities: current.list.filter(({ digest }) => fresh.has(digest)),
    ...(loosened.length > 0 && { loosened }),
    parts: changedParts(earlier.bundle, now.bundle),
  };
}
