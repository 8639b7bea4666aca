import { messageOf } from "../errors.ts";
import type { WritableProject } from "../project/project.ts";
import { readIfPresent } from "../support/files.ts";
import { type Applied, apply, preview } from "./apply.ts";
import { without } from "./desired.ts";
import { mandatoryGuarded, onlyGuards } from "./mandatory-revoked.ts";
import { planChanges } from "./plan.ts";

export interface Eviction extends Applied {
  /** Bundles whose files are committed. Those files were left, and go with a commit. */
  readonly vendored: readonly string[];
  /** Mandatory bundles, whose guards stay and deny. */
  readonly guarding: readonly string[];
  /** Why a config file could not be edited. Its entries are still there, and the launcher refuses what they start. */
  readonly problems: readonly string[];
}

/** Uninstalls bundles and leaves the lockfile alone. What the user edited goes to the backups. It needs no network. */
export async function evict(
  project: WritableProject,
  names: readonly string[],
  { dryRun }: { readonly dryRun?: boolean } = {},
): Promise<Eviction> {
  const { vendor } = project.state.ledger;
  const guarding = await mandatoryGuarded(project, names);
  const uncut: string[] = [];
  const cut = guarding.map((name) =>
    onlyGuards(project, name).catch((error: unknown) => {
      uncut.push(`${name} is mandatory, and stays as it is: ${messageOf(error)}`);
      return [];
    }),
  );
  const install = (await Promise.all(cut)).flat();
  const leaving = names.filter((name) => !guarding.includes(name));
  const desired = { ...(await without(project, leaving)), install, keepsVendored: true };
  const options = { force: true, isEviction: true };
  let unreadable = new Map<string, string>();
  const planned = await planChanges(project, desired, options).catch(async () => {
    // A config file that does not parse must not keep the skills in place.
    unreadable = await unreadableConfigs(project, names);
    return planChanges(project, { ...desired, unreadable: [...unreadable.keys()] }, options);
  });
  const applied = dryRun ? preview(planned) : await apply(project, planned);
  return {
    ...applied,
    vendored: names.filter((name) => vendor.bundles.has(name)),
    guarding,
    problems: [...uncut, ...unreadable.values()],
  };
}

async function unreadableConfigs({ state }: WritableProject, names: readonly string[]): Promise<Map<string, string>> {
  const { inspectEntries } = await import("../install/editors/edit.ts");
  const problems = new Map<string, string>();
  for (const entry of state.ledger.owned.flatMap(([name, { entries }]) => (names.includes(name) ? entries : []))) {
    try {
      inspectEntries(readIfPresent(entry.file), [entry], entry.file);
    } catch (error) {
      problems.set(entry.file, messageOf(error));
    }
  }
  return problems;
}
