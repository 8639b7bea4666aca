import type { CommonOptions } from "../context.ts";
import { claimsOf } from "../install/claims.ts";
import type { RegistryOptions } from "../oci/open.ts";
import { currentHarnesses } from "../project/harness-choice.ts";
import { type PatchFile, patchFilesOf } from "../project/patch-files.ts";
import { withProject } from "../project/project.ts";
import { type ScopeOptions, selectLocked } from "../project/workspace.ts";
import { review } from "../resolve/review.ts";
import { apply, preview, type WriteOptions } from "../sync/apply.ts";
import { renderAll, verifyAll } from "../sync/desired.ts";
import { type Edited, findEdits } from "../sync/edits.ts";
import { type GateOptions, passGate, rememberPassed, rememberYes } from "../sync/gate/gate.ts";
import { patched, unpatched } from "../sync/patching.ts";
import { besides, planChanges } from "../sync/plan.ts";
import { type InstallResult, installResult } from "../sync/result.ts";
import { isStillWanted } from "../sync/spare-edits.ts";
import type { TrustOptions } from "../trust/signer.ts";

export interface PatchOptions
  extends CommonOptions,
    ScopeOptions,
    GateOptions,
    WriteOptions,
    RegistryOptions,
    Pick<TrustOptions, "policy"> {
  /** Skills, commands or subagents, each as KIND:NAME. */
  readonly parts: readonly string[];
  /** Drop their patches. */
  readonly remove?: boolean;
}

export interface PatchResult extends InstallResult {
  /** The patch that each of those parts now has. */
  readonly patches: readonly PatchFile[];
}

/** Keeps the user's edits of installed parts as patches, and installs those for every harness. */
export function patch(options: PatchOptions): Promise<PatchResult> {
  // A patch that no longer fits keeps `pull` from settling a merge, so dropping it has to settle it.
  return withProject({ ...options, merge: options.remove }, async (project) => {
    const { session, workspace, state } = project;
    const { parts, remove, dryRun } = options;
    const locked = new Map(selectLocked(workspace, state));
    await session.refreshPolicy();
    // A patch that is damaged or forbidden has to be removable.
    const edits = await findEdits(project).catch((error: unknown) => (remove ? [] : Promise.reject(error)));
    const isNamed = ({ part = "" }: Edited): boolean => parts.includes(part);
    const changed = remove ? await unpatched(project, parts) : await patched(project, parts, edits.filter(isNamed));
    const bundles = await verifyAll(project, changed);
    const moves = await Promise.all(
      changed.map(async (entry) => ({
        name: entry.name,
        patched: parts,
        review: await review(session, workspace, locked.get(entry.name) ?? entry.locked, entry),
      })),
    );
    const passed = dryRun ? undefined : await passGate(project, bundles, moves, options);
    const rendered = await renderAll(project, bundles, await currentHarnesses(project));
    const install = rendered.install.filter(({ name }) => !state.project.bundles.get(name)?.linkedRoot);
    const claims = new Map(install.map(({ name, desired }) => [name, claimsOf(desired)]));
    const kept = edits.filter((one) => {
      const wanted = claims.get(one.bundle);
      const owned = state.ledger.local.bundles.get(one.bundle) ?? state.ledger.vendor.bundles.get(one.bundle);
      return (!isNamed(one) || !one.edit) && wanted && isStillWanted(one, wanted, owned);
    });
    const known = { patched: remove ? [] : edits.filter((one) => isNamed(one) && one.edit), kept };
    const planned = await planChanges(
      project,
      { ...rendered, install, edits: known },
      { ...options, isBystander: besides(changed) },
    );
    // First, or after a crash the user's own patch would look like one that a branch had brought.
    if (passed) await rememberYes(project, { ...passed, bundles: changed });
    const applied = passed ? await apply(project, planned) : preview(planned);
    if (passed) await rememberPassed(project, passed, planned);
    const patches = changed
      .flatMap((one) => patchFilesOf(workspace, one.name, one.locked))
      .filter(({ part }) => parts.includes(part));
    return { ...(await installResult(project, planned, applied)), patches };
  });
}
