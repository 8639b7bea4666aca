import type { CommonOptions } from "../context.ts";
import { SkillociError } from "../errors.ts";
import type { RegistryOptions } from "../oci/open.ts";
import type { HarnessOptions } from "../project/harness-choice.ts";
import {
  findWorkspace,
  nothingLocked,
  refuseHomeAsProject,
  type ScopeOptions,
  type State,
  type Workspace,
} from "../project/workspace.ts";
import type { EntryOptions, ResolvedEntry } from "../resolve/lock-entry.ts";
import type { ApprovalOptions } from "../resolve/review.ts";
import { type Session, withSession } from "../session.ts";
import { apply, type WriteOptions } from "../sync/apply.ts";
import { decideInstall, type InstallResult, installResult } from "../sync/install.ts";
import { signersFromOptions } from "../trust/signer.ts";

export interface PullOptions
  extends CommonOptions,
    ScopeOptions,
    HarnessOptions,
    EntryOptions,
    ApprovalOptions,
    WriteOptions,
    RegistryOptions {
  /** A bundle to add to the lockfile or move in it. Without one, the locked digests are installed. */
  readonly reference?: string;
  /** Record that the installed files of these harnesses are committed. */
  readonly vendor?: boolean;
}

export type PullResult = InstallResult;

/** Resolves, verifies, renders for each harness, and makes the disk match. */
export function pull(options: PullOptions = {}): Promise<PullResult> {
  return withSession(options, async (session) => {
    const { context } = session;
    const { reference } = options;
    const workspace = findWorkspace(options, context);
    if (reference === undefined && (options.skills?.length || options.as)) {
      throw new SkillociError("invalid-input", "--skill and --as change the lockfile, so they need a reference", {
        hint: "Name the bundle, as in `skilloci pull ghcr.io/org/skills:1.2.3 --skill NAME`.",
      });
    }
    const alsoSignedBy = reference === undefined ? await signersFromOptions(options, context) : [];
    const { decision, applied } = await apply(workspace, options, context, async (state) => {
      if (reference === undefined && !state.lockBytes && !state.ledger.hasPending)
        throw nothingLocked(workspace, state);
      refuseHomeAsProject(workspace, state, options, context);
      const candidates =
        reference === undefined ? [] : [await approvedCandidate(session, workspace, state, reference, options)];
      return decideInstall(session, workspace, state, { ...options, candidates, alsoSignedBy });
    });
    return installResult(session, decision, applied);
  });
}

/** Moving a bundle that is locked already is an update, and is reviewed like one. */
async function approvedCandidate(
  session: Session,
  workspace: Workspace,
  state: State,
  reference: string,
  options: PullOptions,
): Promise<ResolvedEntry> {
  const { resolveEntry } = await import("../resolve/lock-entry.ts");
  const candidate = await resolveEntry(session, workspace, state, reference, options);
  const earlier = state.lock.bundles.get(candidate.name);
  if (earlier && !options.dryRun) {
    const { requireApproval, review } = await import("../resolve/review.ts");
    // Asking for more of the same signed bundle is its own consent.
    const compared =
      earlier.digest === candidate.locked.digest ? { ...earlier, skills: candidate.locked.skills } : earlier;
    await requireApproval([await review(session, workspace, compared, candidate)], options);
  }
  return candidate;
}
