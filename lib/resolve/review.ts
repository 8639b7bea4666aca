import { type BundleDiff, type DiffSide, diffBundles, needsApproval } from "../bundle/diff.ts";
import type { BundleIndex } from "../bundle/model.ts";
import { selectParts } from "../bundle/parts.ts";
import { NO_PINS } from "../bundle/pins.ts";
import { SkillociError } from "../errors.ts";
import type { LockedBundle } from "../project/lockfile.ts";
import type { Workspace } from "../project/workspace.ts";
import type { Session } from "../session.ts";
import { describeSigner } from "../trust/signer.ts";
import type { ResolvedEntry } from "./lock-entry.ts";
import { resolverFor } from "./resolver.ts";

/** What moving one locked bundle to another version changes. */
export interface Review {
  readonly name: string;
  readonly diff: BundleDiff;
  readonly needsApproval: boolean;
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
  const diff = diffBundles(sideOf(before, earlier), sideOf(index, locked));
  return { name, diff, needsApproval: needsApproval(diff) };
}

export async function requireApproval(reviews: readonly Review[], { approve }: ApprovalOptions): Promise<void> {
  const open = reviews.filter((one) => one.needsApproval);
  if (open.length === 0 || approve === true || (approve && (await approve(reviews)))) return;
  const details = open.flatMap(({ name, diff: { capabilities } }) =>
    [...capabilities.added, ...capabilities.changed].map((capability) =>
      `${name}: ${capability.kind} ${capability.name} ${capability.detail}`.trimEnd(),
    ),
  );
  throw new SkillociError(
    "needs-approval",
    "The new version can do things that the locked one cannot, so nothing was changed",
    {
      details,
      hint: "Read what is listed. To accept it, run the same command with --yes.",
    },
  );
}

/**
 * Needs no signature: it is read by digest and only compared, and its signer may be revoked by now.
 * If it cannot be had, everything counts as new.
 */
export async function earlierIndex(
  session: Session,
  workspace: Workspace,
  earlier: Pick<LockedBundle, "repository" | "digest" | "version">,
  next: BundleIndex,
): Promise<BundleIndex> {
  try {
    return (await (await resolverFor(session, workspace, earlier.repository)).readLocked(earlier)).index;
  } catch (error) {
    if (!(error instanceof SkillociError)) throw error;
    session.context.warn(
      `The earlier version of ${next.name} cannot be read, so all of this one counts as new: ${error.message}`,
    );
    const components = {
      skills: [],
      commands: [],
      agents: [],
      hooks: [],
      mcpServers: {},
      tools: {},
      requires: {},
      adapters: {},
    };
    return { name: next.name, version: earlier.version, components, pins: NO_PINS, files: [] };
  }
}

function sideOf(index: BundleIndex, { skills, exclude, signers }: LockedBundle): DiffSide {
  const offered = skills?.filter((name) => index.components.skills.some((skill) => skill.name === name));
  return { bundle: selectParts(index, { skills: offered, exclude }), signers: signers.map(describeSigner) };
}
