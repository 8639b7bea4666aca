import type { CommonOptions } from "../context.ts";
import { withBundle } from "../project/lockfile.ts";
import { withProject } from "../project/project.ts";
import { type ScopeOptions, unknownBundle } from "../project/workspace.ts";
import { type Applied, apply, preview, type WriteOptions } from "../sync/apply.ts";
import { planChanges } from "../sync/compare.ts";
import { without } from "../sync/desired.ts";

export interface RemoveOptions extends CommonOptions, ScopeOptions, WriteOptions {
  readonly name: string;
}

export interface RemoveResult extends Applied {
  readonly name: string;
}

/** Plans with nothing desired. It needs no network, and leaves the other bundles as they are. */
export function remove(options: RemoveOptions): Promise<RemoveResult> {
  return withProject(options, async (project) => {
    const { name } = options;
    const { lock, ledger } = project.state;
    const known = [...lock.bundles.keys(), ...ledger.owned.map(([bundle]) => bundle)];
    if (!known.includes(name)) throw unknownBundle(name, known);
    const desired = { ...(await without(project, [name])), lock: withBundle(lock, name, undefined) };
    const planned = await planChanges(project, desired, options);
    return { name, ...(options.dryRun ? preview(planned) : await apply(project, planned)) };
  });
}
