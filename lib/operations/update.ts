import type { CommonOptions } from "../context.ts";
import type { RegistryOptions } from "../oci/open.ts";
import type { HarnessOptions } from "../project/harness-choice.ts";
import { chooseHarnesses, findHarnesses } from "../project/harness-choice.ts";
import type { LockedBundle } from "../project/lockfile.ts";
import { type Project, type WritableProject, withProject } from "../project/project.ts";
import { type ScopeOptions, selectLocked } from "../project/workspace.ts";
import type { EntryOptions, ResolvedEntry } from "../resolve/lock-entry.ts";
import { type Review, review } from "../resolve/review.ts";
import { successorOf } from "../resolve/successor.ts";
import { Unreachable } from "../resolve/unreachable.ts";
import { apply, applyToLockfile, preview, type WriteOptions } from "../sync/apply.ts";
import { lockWith, renderAll, verifyAll } from "../sync/desired.ts";
import { type GateOptions, passGate, rememberPassed } from "../sync/gate/gate.ts";
import { withPackages } from "../sync/packages.ts";
import { besides, planChanges } from "../sync/plan.ts";
import { type InstallResult, installResult } from "../sync/result.ts";
import type { SettingsOptions } from "../sync/settings.ts";
import type { TrustOptions } from "../trust/signer.ts";

export interface UpdateOptions
  extends CommonOptions,
    ScopeOptions,
    HarnessOptions,
    GateOptions,
    SettingsOptions,
    Pick<EntryOptions, "allowUnpinned">,
    WriteOptions,
    RegistryOptions,
    Pick<TrustOptions, "policy"> {
  /** Default: every locked bundle. */
  readonly name?: string;
  /** Take the highest stable version, whatever the lockfile wants. */
  readonly latest?: boolean;
  /** Write the lockfile and install nothing. It needs no harness, and no approval: whoever merges it gives that. */
  readonly lockfileOnly?: boolean;
}

export interface UpdateResult extends InstallResult {
  /** One for each bundle that moved. */
  readonly updates: readonly Review[];
}

/** Resolves what the lockfile wants, verifies it with the locked signers, has it approved, and installs. */
export function update(options: UpdateOptions = {}): Promise<UpdateResult> {
  return Unreachable.passOver((unreachable) =>
    withProject(options, (project) => updateReachable(project, options, unreachable)),
  );
}

async function updateReachable(
  project: WritableProject,
  options: UpdateOptions,
  unreachable: Unreachable,
): Promise<UpdateResult> {
  const { dryRun, lockfileOnly } = options;
  await project.session.refreshPolicy();
  const { moved, updates } = await findUpdates(project, options, unreachable);
  for (const { name } of moved) unreachable.needed.add(name);
  // A preview is of use where no harness is installed too.
  if (lockfileOnly || (dryRun && (await findHarnesses(project, options)).length === 0)) {
    return {
      ...(await applyToLockfile(project, lockWith(project.state.lock, moved), options)),
      bundles: [],
      next: [],
      updates,
    };
  }
  const bundles = await verifyAll(project, moved, [], unreachable);
  const moves = updates.map((one) => ({ name: one.name, review: one }));
  const passed = dryRun ? undefined : await passGate(project, bundles, moves, options);
  const harnesses = await chooseHarnesses(project, options);
  const ready = passed ? await withPackages(project, bundles) : bundles;
  const desired = await renderAll(project, ready, harnesses, options, unreachable);
  const planned = await planChanges(project, desired, { ...options, isBystander: besides(moved) });
  const applied = dryRun ? preview(planned) : await apply(project, planned);
  if (passed) await rememberPassed(project, passed, planned);
  return { ...(await installResult(project, planned, applied)), updates };
}

async function findUpdates(
  { session, workspace, state }: Project,
  options: UpdateOptions,
  unreachable: Unreachable,
): Promise<{ moved: ResolvedEntry[]; updates: Review[] }> {
  const updateOf = async (name: string, earlier: LockedBundle) => {
    const entry = await successorOf(session, workspace, name, earlier, options);
    return entry ? [{ entry, review: await review(session, workspace, earlier, entry) }] : [];
  };
  const found = await unreachable.settle(
    selectLocked(workspace, state, options.name).map(([name, earlier]) => [name, updateOf(name, earlier)]),
  );
  return { moved: found.flat().map(({ entry }) => entry), updates: found.flat().map((one) => one.review) };
}
