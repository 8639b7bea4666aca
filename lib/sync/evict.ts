import type { WritableProject } from "../project/project.ts";
import { type Applied, apply, preview } from "./apply.ts";
import { without } from "./desired.ts";
import { planChanges } from "./plan.ts";

export interface Eviction extends Applied {
  /** Bundles whose files are committed. Those files were left, and go with a commit. */
  readonly vendored: readonly string[];
}

/** Uninstalls bundles and leaves the lockfile alone. What the user edited goes to the backups. It needs no network. */
export async function evict(
  project: WritableProject,
  names: readonly string[],
  { dryRun }: { readonly dryRun?: boolean } = {},
): Promise<Eviction> {
  const { vendor } = project.state.ledger;
  const desired = { ...(await without(project, names)), keepsVendored: true };
  const planned = await planChanges(project, desired, { force: true, evenTracked: true });
  const applied = dryRun ? preview(planned) : await apply(project, planned);
  return { ...applied, vendored: names.filter((name) => vendor.bundles.has(name)) };
}
