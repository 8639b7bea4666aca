import { needsYes } from "../bundle/capabilities/compare.ts";
import { listCapabilities } from "../bundle/capabilities/list.ts";
import { type Capabilities, NO_CAPABILITIES } from "../bundle/capabilities/model.ts";
import { changeLines } from "../bundle/capabilities/review.ts";
import { type BundleDiff, type DiffSide, diffBundles } from "../bundle/diff.ts";
import type { BundleIndex } from "../bundle/model.ts";
import { NO_COMPONENTS } from "../bundle/model.ts";
import { type Selection, selectParts } from "../bundle/parts.ts";
import { NO_PINS } from "../bundle/pins.ts";
import { SkillociError } from "../errors.ts";
import { gitIdentity } from "../git/name.ts";
import type { Locator, LockedBundle } from "../project/lockfile.ts";
import type { Workspace } from "../project/workspace.ts";
import type { Session } from "../session.ts";
import { defined, unlessEmpty } from "../support/values.ts";
import { describeSigner } from "../trust/signer.ts";
import type { Artifact } from "./artifact.ts";
import { capabilitiesOf } from "./capabilities.ts";
import type { ResolvedEntry } from "./lock-entry.ts";
import { resolverFor } from "./resolver.ts";

/** What moving one locked bundle to another version changes. */
export interface Review {
  readonly name: string;
  readonly diff: BundleDiff;
  readonly needsApproval: boolean;
  /** Skills that were chosen by name, and that the new version no longer has. */
  readonly removedSkills?: readonly string[];
  /** The repository that a marketplace now gives for the plugin, where that has changed. */
  readonly movedTo?: string;
}

/** `accepted` is the choice of parts to compare with, where the lockfile and not this user has made the new one. */
export async function review(
  session: Session,
  workspace: Workspace,
  earlier: LockedBundle,
  { name, locked, verified }: ResolvedEntry,
  accepted?: Selection,
): Promise<Review> {
  const { index } = verified.artifact;
  // What the user has just chosen is its own consent: more of the same bundle, or a part left out.
  const leftOut = [...(earlier.exclude ?? []), ...(locked.exclude ?? [])];
  const compared = earlier.digest === locked.digest ? locked : { skills: earlier.skills, exclude: leftOut };
  const before = await earlierVersion(session, workspace, earlier, accepted ?? compared, index);
  const capabilities = await capabilitiesOf(session, verified.artifact, locked);
  const diff = diffBundles(
    { ...before, signers: signersOf(earlier) },
    { bundle: chosenOf(index, locked), capabilities, signers: signersOf(locked) },
  );
  const stillOffered = offeredOf(index, earlier.skills);
  const removedSkills = unlessEmpty(earlier.skills?.filter((skill) => !stillOffered?.includes(skill)) ?? []);
  const hasMoved = locked.marketplace && gitIdentity(locked.repository) !== gitIdentity(earlier.repository);
  const notable = defined({ removedSkills, movedTo: hasMoved ? locked.repository : undefined });
  return { name, diff, needsApproval: needsYes(diff.capabilities) || Object.keys(notable).length > 0, ...notable };
}

/** What a review asks about, beside its diff. */
export function remarksOf({ name, removedSkills = [], movedTo }: Review): string[] {
  return [
    ...removedSkills.map((skill) => `${name}: the chosen skill ${skill} is gone upstream, and would be removed`),
    ...(movedTo ? [`${name}: its marketplace now takes it from ${movedTo}`] : []),
  ];
}

export function reviewLines(review: Review): string[] {
  return [...remarksOf(review), ...changeLines(review.diff.capabilities).map((line) => `${review.name}: ${line}`)];
}

/**
 * Needs no signature: it is read by digest and only compared, and its signer may be revoked by now.
 * If it cannot be had, everything counts as new.
 */
export async function earlierVersion(
  session: Session,
  workspace: Workspace,
  earlier: Locator & Pick<LockedBundle, "version" | "patches">,
  selection: Selection,
  next: Pick<BundleIndex, "name">,
): Promise<Pick<DiffSide, "bundle" | "capabilities">> {
  try {
    const original = await (await resolverFor(session, workspace, earlier.repository)).readLocked(earlier);
    const artifact = earlier.patches
      ? await (await import("./patches/locked.ts")).asPatched(session, workspace, original, earlier)
      : original;
    return {
      bundle: chosenOf(artifact.index, selection),
      capabilities: await readableOf(session, artifact, selection),
    };
  } catch (error) {
    if (!(error instanceof SkillociError)) throw error;
    session.context.warn(
      `The earlier version of ${next.name} cannot be read, so all of this one counts as new: ${error.message}`,
    );
    const bundle = { name: next.name, version: earlier.version, components: NO_COMPONENTS, pins: NO_PINS, files: [] };
    return { bundle, capabilities: NO_CAPABILITIES };
  }
}

/** Where the files of an earlier version are gone, its config still gives its guards, and its texts count as new. */
async function readableOf(session: Session, artifact: Artifact, selection: Selection): Promise<Capabilities> {
  try {
    return await capabilitiesOf(session, artifact, selection);
  } catch (error) {
    if (!(error instanceof SkillociError)) throw error;
    session.context.warn(
      `The earlier files of ${artifact.index.name} cannot be read, so the limits in its texts are not compared: ${error.message}`,
    );
    return listCapabilities(artifact.index, { texts: [], hookFiles: [], secrets: [] }, selection);
  }
}

/** Those of the chosen skills that a version has. */
export function offeredOf({ components }: BundleIndex, skills: readonly string[] | undefined): string[] | undefined {
  return skills?.filter((name) => components.skills.some((skill) => skill.name === name));
}

function chosenOf(index: BundleIndex, { skills, exclude }: Selection): BundleIndex {
  return selectParts(index, { skills: offeredOf(index, skills), exclude });
}

function signersOf(locked: LockedBundle): string[] {
  return locked.signersFromPolicy ? ["those that the policy names"] : locked.signers.map(describeSigner);
}
