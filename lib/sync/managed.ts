// What a company's managed settings keep from running. The install itself is the same as on any machine.

import type { Context } from "../context.ts";
import type { Component, Profile } from "../harness/profile.ts";
import { MANAGED_HARNESSES } from "../managed/harnesses/index.ts";
import { describeStop, fixFor } from "../managed/servers.ts";
import type { DesiredState } from "./compare.ts";
import { hookOutcomes, otherOutcomes } from "./managed-parts.ts";

export interface StoppedPart {
  readonly bundle: string;
  /** As KIND:NAME, or a whole component such as `skills`. */
  readonly part: string;
  readonly isGuard?: boolean;
  readonly setting: string;
  readonly file: string;
  readonly fix: string;
}

export interface ManagedReport {
  readonly harness: string;
  readonly title: string;
  /** The managed files that were read. */
  readonly files: readonly string[];
  /** Those that could not be. */
  readonly problems: readonly string[];
  /** The harness's managed sources that are not on disk. */
  readonly unseen?: string;
  readonly stopped: readonly StoppedPart[];
  /** The hooks that the exported entry runs. */
  readonly dispatched: readonly Pick<StoppedPart, "bundle" | "part">[];
  /** Even those run only in a trusted folder. */
  readonly needsTrust?: boolean;
  /** The components that no approval or setting of the user's has a say in. */
  readonly settled: readonly Component[];
}

/** One for each harness that is installed for. */
export function managedReports({ profiles, install, lock }: DesiredState, context: Context): Promise<ManagedReport[]> {
  const reports = profiles.map(async (profile): Promise<ManagedReport> => {
    const harness = MANAGED_HARNESSES.find(({ id }) => id === profile.id);
    const settings = await harness?.read(context);
    const [stopped, dispatched]: [StoppedPart[], Pick<StoppedPart, "bundle" | "part">[]] = [[], []];
    let hasOwnHooks = false;
    for (const rendered of install) {
      const { name: bundle, digest } = rendered;
      const repository = digest && lock.bundles.get(bundle)?.repository;
      const hooks = settings ? await hookOutcomes(rendered, repository, profile, settings, context) : [];
      hasOwnHooks ||= hooks.some(({ byEntry }) => !byEntry);
      for (const { part, isGuard, stop, byEntry } of [
        ...hooks,
        ...(await otherOutcomes(rendered, profile, settings, context)),
      ]) {
        if (byEntry) dispatched.push({ bundle, part });
        if (stop) stopped.push({ bundle, part, isGuard, setting: stop.setting, file: stop.file, fix: fixFor(stop) });
      }
    }
    const { files = [], problems = [] } = settings ?? {};
    const { unseen, needsTrust } = harness ?? {};
    const byHook: Component[] = profile.router?.channel === "hook" ? ["hooks", "router", "bindings"] : ["hooks"];
    const areAllManaged = dispatched.length > 0 && !hasOwnHooks && !needsTrust;
    const settled: Component[] = (settings?.allHooks ?? settings?.ownHooks) ? byHook : areAllManaged ? ["hooks"] : [];
    return {
      harness: profile.id,
      title: profile.title,
      files,
      problems,
      unseen,
      stopped,
      dispatched,
      needsTrust,
      settled,
    };
  });
  return Promise.all(reports);
}

/** Of a harness's components, those for which the user's own approvals and settings count. */
export function leftToUser(
  components: readonly Component[],
  { id }: Profile,
  reports: readonly ManagedReport[],
): Component[] {
  const { settled = [] } = reports.find(({ harness }) => harness === id) ?? {};
  return components.filter((component) => !settled.includes(component));
}

/** One sentence for each bundle and setting. */
export function describeStopped(stopped: readonly StoppedPart[]): { problem: string; fix: string }[] {
  const keyOf = ({ bundle, setting, fix }: StoppedPart): string => `${bundle} ${setting} ${fix}`;
  const firsts = stopped.filter((one, at) => stopped.findIndex((other) => keyOf(other) === keyOf(one)) === at);
  return firsts.map((first) => {
    const group = stopped.filter((one) => keyOf(one) === keyOf(first));
    const parts = group.map(({ part, isGuard }) => (isGuard ? `the required ${part}` : part)).join(", ");
    return { problem: `${describeStop(first)} stops ${parts} of ${first.bundle}`, fix: first.fix };
  });
}
