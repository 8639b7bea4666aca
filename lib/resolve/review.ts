import { type BundleDiff, type DiffSide, diffBundles, needsApproval } from "../bundle/diff.ts";
import type { BundleIndex } from "../bundle/model.ts";
import { NO_COMPONENTS } from "../bundle/model.ts";
import { selectParts } from "../bundle/parts.ts";
import { NO_PINS } from "../bundle/pins.ts";
import { SkillociError } from "../errors.ts";
import { gitIdentity } from "../git/name.ts";
import type { Locator, LockedBundle } from "../project/lockfile.ts";
import type { Workspace } from "../project/workspace.ts";
import type { Session } from "../session.ts";
import { defined, unlessEmpty } from "../support/values.ts";
import { describeSigner } from "../trust/signer.ts";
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

export interface ApprovalOptions {
  /** Whether to accept new capabilities. A function is asked only when there are some. Default: no. */
  readonly approve?: boolean | ((reviews: readonly Review[]) => Promise<boolean>);
}

export async function review(
  session: Session,
  workspace: Workspace,
  earlier: LockedBundle,
  { name, locked, verified }: ResolvedEntry,
): Promise<Review> {
  const { index } = verified.artifact;
  const before = await earlierIndex(session, workspace, earlier, index);
  // Asking for more of the same bundle is its own consent.
  const compared =
    earlier.digest === locked.digest ? { ...earlier, skills: locked.skills, exclude: locked.exclude } : earlier;
  const diff = diffBundles(sideOf(before, compared), sideOf(index, locked));
  const stillOffered = offeredOf(index, earlier.skills);
  const removedSkills = unlessEmpty(earlier.skills?.filter((skill) => !stillOffered?.includes(skill)) ?? []);
  const hasMoved = locked.marketplace && gitIdentity(locked.repository) !== gitIdentity(earlier.repository);
  const notable = defined({ removedSkills, movedTo: hasMoved ? locked.repository : undefined });
  return { name, diff, needsApproval: needsApproval(diff) || Object.keys(notable).length > 0, ...notable };
}

/** What a review asks about, beside its diff. */
export function remarksOf({ name, removedSkills = [], movedTo }: Review): string[] {
  return [
    ...removedSkills.map((skill) => `${name}: the chosen skill ${skill} is gone upstream, and would be removed`),
    ...(movedTo ? [`${name}: its marketplace now takes it from ${movedTo}`] : []),
  ];
}

export async function requireApproval(reviews: readonly Review[], { approve }: ApprovalOptions): Promise<void> {
  const open = reviews.filter((one) => one.needsApproval);
  if (open.length === 0 || approve === true || (approve && (await approve(reviews)))) return;
  const details = open.flatMap(({ name, diff: { capabilities } }) =>
    [...capabilities.added, ...capabilities.changed].map((capability) =>
      `${name}: ${capability.kind} ${capability.name} ${capability.detail}`.trimEnd(),
    ),
  );
  const problem =
    details.length > 0 ? "can do things that the locked one cannot" : "differs in a way that needs your approval";
  throw new SkillociError("needs-approval", `The new version ${problem}, so nothing was changed`, {
    details: [...open.flatMap(remarksOf), ...details],
    hint: "Read what is listed. To accept it, run the same command with --yes.",
  });
}

/**
 * Needs no signature: it is read by digest and only compared, and its signer may be revoked by now.
 * If it cannot be had, everything counts as new.
 */
export async function earlierIndex(
  session: Session,
  workspace: Workspace,
  earlier: Locator & Pick<LockedBundle, "version">,
  next: BundleIndex,
): Promise<BundleIndex> {
  try {
    return (await (await resolverFor(session, workspace, earlier.repository)).readLocked(earlier)).index;
  } catch (error) {
    if (!(error instanceof SkillociError)) throw error;
    session.context.warn(
      `The earlier version of ${next.name} cannot be read, so all of this one counts as new: ${error.message}`,
    );
    return { name: next.name, version: earlier.version, components: NO_COMPONENTS, pins: NO_PINS, files: [] };
  }
}

/** Those of the chosen skills that a version has. */
export function offeredOf({ components }: BundleIndex, skills: readonly string[] | undefined): string[] | undefined {
  return skills?.filter((name) => components.skills.some((skill) => skill.name === name));
}

export function chosenOf(index: BundleIndex, { skills, exclude }: LockedBundle): BundleIndex {
  return selectParts(index, { skills: offeredOf(index, skills), exclude });
}

function sideOf(index: BundleIndex, locked: LockedBundle): DiffSide {
  const signers = locked.signersFromPolicy ? ["those that the policy names"] : locked.signers.map(describeSigner);
  return { bundle: chosenOf(index, locked), signers };
}
