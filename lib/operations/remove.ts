import type { CommonOptions } from "../context.ts";
import { withProject } from "../project/project.ts";
import type { ScopeOptions } from "../project/workspace.ts";
import { type Applied, apply, preview, type WriteOptions } from "../sync/apply.ts";
import { besides, planChanges } from "../sync/plan.ts";
import { withoutBundle } from "../sync/removal.ts";

export interface RemoveOptions extends CommonOptions, ScopeOptions, WriteOptions {
  readonly name: string;
}

export interface RemoveResult extends Applied {
  readonly name: string;
}

/**
 * Uninstalls a bundle and takes it out of the lockfile. It needs no network, and leaves the other bundles as they
 * are.
 */
export function remove(options: RemoveOptions): Promise<RemoveResult> {
  return withProject(options, async (project) => {
    const { name } = options;
    const desired = await withoutBundle(project, name);
    const planned = await planChanges(project, desired, { ...options, isBystander: besides([{ name }]) });
    return { name, ...(options.dryRun ? preview(planned) : await apply(project, planned)) };
  });
}
