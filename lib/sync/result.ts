import type { Capability } from "../bundle/capabilities.ts";
import { type BundleContents, contentsOf } from "../bundle/summary.ts";
import type { HarnessReport } from "../harness/render.ts";
import type { Project } from "../project/project.ts";
import type { Session } from "../session.ts";
import type { Applied } from "./apply.ts";
import type { DesiredState } from "./compare.ts";
import { hasLauncher, LAUNCHER_FIX, LAUNCHER_PROBLEM, needsLauncher } from "./launcher.ts";
import type { RenderedBundle } from "./render.ts";

export interface InstalledSummary {
  readonly name: string;
  readonly repository?: string;
  readonly version?: string;
  /** Absent for a linked working tree. */
  readonly digest?: string;
  /** Null when it is unsigned. */
  readonly signer: string | null;
  readonly contents: BundleContents;
  /** What can run or reach out, and whom it trusts, that the install before could not. */
  readonly newCapabilities: readonly Capability[];
  readonly harnesses: readonly HarnessReport[];
}

export interface InstallResult extends Applied {
  readonly bundles: readonly InstalledSummary[];
  /** What the user still has to do before the harnesses load it all. */
  readonly next: readonly string[];
}

export async function installResult(
  { session }: Project,
  desired: DesiredState,
  applied: Applied,
): Promise<InstallResult> {
  const { install, lock, profiles } = desired;
  const bundles = await Promise.all(
    install.map(async (rendered) => {
      const { name, bundle, digest, signer = null, reports } = rendered;
      const repository = rendered.linkedRoot ? undefined : lock.bundles.get(name)?.repository;
      const newCapabilities = await capabilitiesGained(session, desired, rendered);
      return {
        name,
        repository,
        version: bundle.version,
        digest,
        signer,
        contents: contentsOf(bundle),
        newCapabilities,
        harnesses: reports,
      };
    }),
  );
  const titleOf = (id: string): string => profiles.find((profile) => profile.id === id)?.title ?? id;
  const reports = install.flatMap((rendered) => rendered.reports);
  const approvals = reports.flatMap(({ harness, approvals }) =>
    approvals.map((approval) => `${titleOf(harness)}: ${approval}`),
  );
  const warnings = reports.flatMap(({ harness, warnings }) =>
    warnings.map((warning) => `${titleOf(harness)}: ${warning}`),
  );
  if (applied.changes.length > 0) for (const warning of new Set(warnings)) session.context.warn(warning);
  const launcher =
    install.some(needsLauncher) && !hasLauncher(session.context) ? [`${LAUNCHER_PROBLEM}. ${LAUNCHER_FIX}`] : [];
  return { ...applied, bundles, next: [...launcher, ...new Set(applied.changes.length > 0 ? approvals : [])] };
}

async function capabilitiesGained(
  session: Session,
  { workspace, state, lock }: DesiredState,
  now: RenderedBundle,
): Promise<Capability[]> {
  const before = state.ledger.local.bundles.get(now.name);
  if (before && before.digest === now.digest && before.signer === now.signer) return [];
  const { capabilitiesOf, newCapabilities } = await import("../bundle/capabilities.ts");
  const listOf = (signer: string | undefined): string[] => (signer ? [signer] : []);
  const current = capabilitiesOf(now.bundle, listOf(now.signer));
  const repository = lock.bundles.get(now.name)?.repository;
  if (!before?.digest || !repository) return current;
  const { earlierIndex } = await import("../resolve/review.ts");
  const earlier = await earlierIndex(session, workspace, { repository, digest: before.digest }, now.bundle);
  return newCapabilities(capabilitiesOf(earlier, listOf(before.signer)), current);
}
