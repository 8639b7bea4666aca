import type { CommonOptions } from "../context.ts";
import type { RegistryOptions } from "../oci/open.ts";
import { withProject } from "../project/project.ts";
import type { ScopeOptions } from "../project/workspace.ts";
import { type Applied, apply, preview, type WriteOptions } from "../sync/apply.ts";
import { planChanges } from "../sync/plan.ts";
import { withoutHarnesses } from "../sync/removal.ts";

export interface RemoveHarnessOptions extends CommonOptions, ScopeOptions, WriteOptions, RegistryOptions {
  /** Ids, or paths of YAML profiles. */
  readonly harnesses: readonly string[];
}

export interface RemoveHarnessResult extends Applied {
  /** Those still installed for. */
  readonly harnesses: readonly string[];
}

/** Stops installing for some harnesses, until a `pull` names them again. */
export function removeHarness(options: RemoveHarnessOptions): Promise<RemoveHarnessResult> {
  return withProject(options, async (project) => {
    const desired = await withoutHarnesses(project, options.harnesses);
    const planned = await planChanges(project, desired, options);
    return { harnesses: desired.harnesses, ...(options.dryRun ? preview(planned) : await apply(project, planned)) };
  });
}
