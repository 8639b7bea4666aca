import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Context } from "../context.ts";
import { NOTHING } from "../install/claims.ts";
import { exists, removeIfEmpty } from "../install/journal.ts";
import { searchPathFile } from "../launch/location.ts";
import { withDisabled } from "../project/choices.ts";
import { withBundle } from "../project/lockfile.ts";
import type { WritableProject } from "../project/project.ts";
import type { Workspace } from "../project/workspace.ts";
import { readProject, saveProject } from "../store/projects.ts";
import { listIfPresent } from "../support/files.ts";
import { type Applied, apply, preview, type WriteOptions } from "./apply.ts";
import { choosing, without } from "./desired.ts";
import { launcherFiles } from "./launcher.ts";
import { mandatoryBundles } from "./mandatory.ts";
import type { Change } from "./outcome.ts";
import { planChanges } from "./plan.ts";
import { reconcileInHome } from "./reconcile-home.ts";

export interface Emptied extends Applied {
  readonly removed: readonly string[];
  /** Bundles that stay, because the policy's `install` names them. */
  readonly mandatory: readonly string[];
  /** Bundles whose committed files stay with the lockfile. */
  readonly vendored: readonly string[];
}

/** With `keepsShared`, what a team shares stays: the lockfile, and the files that are committed for it. */
export async function emptyProject(
  project: WritableProject,
  options: WriteOptions & { readonly keepsShared?: boolean },
): Promise<Emptied> {
  const { keepsShared = false } = options;
  const { lock, ledger, choices } = project.state;
  const mandatory = [...(await mandatoryBundles(project)).keys()];
  const known = [...(keepsShared ? [] : lock.bundles.keys()), ...ledger.owned.map(([name]) => name)];
  const removed = [...new Set(known)].filter((name) => !mandatory.includes(name));
  const unlocked = keepsShared ? [] : removed;
  const chosen = unlocked.reduce((all, name) => withDisabled(all, name, []), choices);
  const desired = {
    ...(await without(choosing(project, chosen), removed)),
    lock: unlocked.reduce((all, name) => withBundle(all, name, undefined), lock),
    ...(keepsShared && { keepsVendored: true }),
  };
  const planned = await planChanges(project, desired, { force: options.force });
  const applied = options.dryRun ? preview(planned) : await apply(project, planned);
  const vendored = keepsShared ? removed.filter((name) => ledger.vendor.bundles.has(name)) : [];
  if (keepsShared && !options.dryRun) forget(project, [...mandatory, ...vendored]);
  return { ...applied, removed, mandatory, vendored };
}

/** A bundle that is still locked stays in the project's record, which would keep its code in the store. */
function forget({ context, workspace }: WritableProject, kept: readonly string[]): void {
  const record = readProject(context, workspace.folder);
  saveProject({ ...record, bundles: new Map([...record.bundles].filter(([name]) => kept.includes(name))) });
}

/** The entries that are left once no project needs one, as those of a project that was deleted. */
export async function removeDispatchEntries(
  global: Workspace,
  options: WriteOptions,
  context: Context,
): Promise<Pick<Applied, "changes" | "backups">> {
  const results = [];
  for (const name of listIfPresent(global.folder).filter((one) => one.startsWith("dispatch-"))) {
    const place = { root: context.home, stateFolder: join(global.folder, name) };
    results.push(
      await reconcileInHome(place, global, options, context, async () => ({ desired: NOTHING, harnesses: [] })),
    );
  }
  return { changes: results.flatMap(({ changes }) => changes), backups: results.flatMap(({ backups }) => backups) };
}

export function removeLauncher({ dryRun }: WriteOptions, context: Context): Change[] {
  const [script, copy] = launcherFiles(context);
  // Only our own files, since SKILLOCI_HOME may be a folder with a `bin` of the user's.
  const sandboxes = listIfPresent(dirname(script))
    .filter((name) => /^landstrip-[\d.]+-\w+\.bin$/.test(name))
    .map((name) => join(dirname(script), name));
  const paths = [script, `${script}.cmd`, copy, searchPathFile(context), ...sandboxes].filter(exists);
  if (!dryRun) {
    for (const path of paths) rmSync(path, { force: true });
    removeIfEmpty([dirname(script)]);
  }
  return paths.map((path) => ({ path, action: "remove" }));
}
