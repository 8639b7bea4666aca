import type { CommonOptions } from "../context.ts";
import { SkillociError } from "../errors.ts";
import type { RegistryOptions } from "../oci/open.ts";
import type { HarnessOptions } from "../project/harness-choice.ts";
import { chooseHarnesses } from "../project/harness-choice.ts";
import { type Project, withProject } from "../project/project.ts";
import { nothingLocked, refuseHomeAsProject, type ScopeOptions } from "../project/workspace.ts";
import type { EntryOptions, ResolvedEntry } from "../resolve/lock-entry.ts";
import type { ApprovalOptions } from "../resolve/review.ts";
import { apply, preview, type WriteOptions } from "../sync/apply.ts";
import { planChanges } from "../sync/compare.ts";
import { renderAll, verifyAll } from "../sync/desired.ts";
import { type InstallResult, installResult } from "../sync/result.ts";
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
  return withProject(options, async (project) => {
    const { reference } = options;
    requireSomethingToPull(project, options);
    const added = reference === undefined ? [] : [await resolveAndReview(project, reference, options)];
    // Without a reference, a signer's flags are a further demand on what is locked.
    const alsoSignedBy = reference === undefined ? await signersFromOptions(options, project.context) : [];
    const bundles = await verifyAll(project, added, alsoSignedBy);
    const harnesses = await chooseHarnesses(project, options);
    const desired = await renderAll(project, bundles, harnesses, options);
    const planned = await planChanges(project, desired, options);
    return installResult(project, desired, options.dryRun ? preview(planned) : await apply(project, planned));
  });
}

function requireSomethingToPull({ workspace, state, context }: Project, options: PullOptions): void {
  if (options.reference === undefined && (options.skills?.length || options.exclude?.length || options.as)) {
    throw new SkillociError(
      "invalid-input",
      "--skill, --exclude and --as change the lockfile, so they need a reference",
      {
        hint: "Name the bundle, as in `skilloci pull ghcr.io/org/skills:1.2.3 --skill NAME`.",
      },
    );
  }
  if (options.reference === undefined && !state.lockBytes && !state.ledger.hasPending)
    throw nothingLocked(workspace, state);
  refuseHomeAsProject(workspace, state, options, context);
}

/** Moving a bundle that is locked already is an update, and is reviewed like one. */
async function resolveAndReview(
  { session, workspace, state }: Project,
  reference: string,
  options: PullOptions,
): Promise<ResolvedEntry> {
  const { resolveEntry } = await import("../resolve/lock-entry.ts");
  const entry = await resolveEntry(session, workspace, state, reference, options);
  const earlier = state.lock.bundles.get(entry.name);
  if (earlier && !options.dryRun) {
    const { requireApproval, review } = await import("../resolve/review.ts");
    // Asking for more of the same signed bundle is its own consent.
    const { digest, skills, exclude } = entry.locked;
    const compared = earlier.digest === digest ? { ...earlier, skills, exclude } : earlier;
    await requireApproval([await review(session, workspace, compared, entry)], options);
  }
  return entry;
}
