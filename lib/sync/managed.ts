// What a company's managed settings keep from running. The install itself is the same as on any machine.
import type { Context } from "../context.ts";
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
}

/** One for each harness that is installed for. */
export function managedReports({ profiles, install, lock }: DesiredState, context: Context): Promise<ManagedReport[]> {
  const reports = profiles.map(async (profile): Promise<ManagedReport> => {
    const harness = MANAGED_HARNESSES.find(({ id }) => id === profile.id);
    const settings = await harness?.read(context);
    const [stopped, dispatched]: [StoppedPart[], Pick<StoppedPart, "bundle" | "part">[]] = [[], []];
    for (const rendered of install) {
      const { name: bundle, digest } = rendered;
      const repository = digest && lock.bundles.get(bundle)?.repository;
      const hooks = settings ? await hookOutcomes(rendered, repository, profile, settings, context) : [];
      for (const { part, isGuard, stop, byEntry } of [
        ...hooks,
        ...(await otherOutcomes(rendered, profile, settings, context)),
      ]) {
        if (byEntry) dispatched.push({ bundle, part });
        if (stop) stopped.push({ bundle, part, isGuard, setting: stop.setting, file: stop.file, fix: fixFor(stop) });
      }
    }
    const { files = [], problems = [] } = settings ?? {};
    return { harness: profile.id, title: profile.title, files, problems, unseen: harness?.unseen, stopped, dispatched };
  });
  return Promise.all(reports);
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
