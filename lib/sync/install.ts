import type { Capability } from "../bundle/capabilities.ts";
import { type BundleContents, contentsOf } from "../bundle/summary.ts";
import { SkillociError } from "../errors.ts";
import type { HarnessReport } from "../harness/render.ts";
import { chooseHarnesses, type HarnessOptions, profilesOf, recordedNames } from "../project/harness-choice.ts";
import { type Lockfile, withBundle } from "../project/lockfile.ts";
import type { State, Workspace } from "../project/workspace.ts";
import type { ResolvedEntry } from "../resolve/lock-entry.ts";
import { requireAlsoSignedBy, verifyLocked } from "../resolve/verified.ts";
import { type Session, settle } from "../session.ts";
import type { Signer } from "../trust/signer.ts";
import type { Applied, Decision } from "./apply.ts";
import { hasLauncher, LAUNCHER_FIX, LAUNCHER_PROBLEM, needsLauncher } from "./launcher.ts";
import { type RenderedBundle, renderLocked } from "./render.ts";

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

interface Request extends HarnessOptions {
  readonly vendor?: boolean;
  /** New or changed entries of the lockfile. */
  readonly candidates: readonly ResolvedEntry[];
  readonly alsoSignedBy?: readonly Signer[];
}

/** Wishes for every bundle of the lockfile, and for no other but a linked one. */
export async function decideInstall(
  session: Session,
  workspace: Workspace,
  state: State,
  request: Request,
): Promise<Decision> {
  const { context } = session;
  const locked = request.candidates.reduce((all, { name, locked }) => withBundle(all, name, locked), state.lock);
  const verified = await settle(
    Array.from(locked.bundles, async ([name, entry]) => {
      const candidate = request.candidates.find((one) => one.name === name);
      if (candidate) return candidate;
      const verified = await verifyLocked(session, workspace, name, entry, true);
      await requireAlsoSignedBy(session, workspace, entry, request.alsoSignedBy ?? []);
      return { name, locked: entry, verified };
    }),
  );
  const harnesses = await chooseHarnesses(request, workspace, state, context);
  const named = recordedNames(request.harnesses ?? [], workspace, context);
  const lock = request.vendor ? withVendor(locked, named.length > 0 ? named : harnesses, workspace) : locked;
  const vendor = (await profilesOf(lock.vendor, workspace, context)).map(({ id }) => id);
  const site = { workspace, state, profiles: await profilesOf(harnesses, workspace, context), vendor };
  const install = await settle(verified.map((one) => renderLocked(session, site, one.name, one.locked, one.verified)));
  const isGone = (name: string): boolean => !lock.bundles.has(name) && !state.project.bundles.get(name)?.linkedRoot;
  const remove = [...new Set(state.ledger.owned.map(([name]) => name))].filter(isGone);
  return { ...site, lock, harnesses, install, remove };
}

export async function installResult(session: Session, decision: Decision, applied: Applied): Promise<InstallResult> {
  const { install, lock, profiles } = decision;
  const bundles = await Promise.all(
    install.map(async (prepared) => {
      const { name, bundle, digest, signer = null, reports } = prepared;
      const repository = prepared.linkedRoot ? undefined : lock.bundles.get(name)?.repository;
      const newCapabilities = await capabilitiesGained(session, decision, prepared);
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
  const reports = install.flatMap((prepared) => prepared.reports);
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
  { workspace, state, lock }: Decision,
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

function withVendor(lock: Lockfile, harnesses: readonly string[], { scope }: Workspace): Lockfile {
  if (scope === "user" || harnesses.some((name) => /^(\/|\w:)/.test(name))) {
    throw new SkillociError("invalid-input", "--vendor is for a project, and for profiles that are inside it", {
      hint: "Leave out --global, and keep any YAML profile in the repository.",
    });
  }
  return { ...lock, vendor: [...new Set([...lock.vendor, ...harnesses])] };
}
