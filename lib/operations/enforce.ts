import type { CommonOptions } from "../context.ts";
import { asSkillociError } from "../errors.ts";
import type { Backup } from "../install/backup.ts";
import type { RegistryOptions } from "../oci/open.ts";
import { forEachProject } from "../project/all-projects.ts";
import { inWorkspace, type WritableProject } from "../project/project.ts";
import { findWorkspace } from "../project/workspace.ts";
import { checkProject } from "../resolve/policy/forbidden.ts";
import { withSession } from "../session.ts";
import { readProject, saveProject, storePaths } from "../store/projects.ts";
import { type Records, saveRecords } from "../store/records.ts";
import { evict } from "../sync/evict.ts";
import { installMandatory, type MandatoryInstall } from "../sync/mandatory-install.ts";
import type { Change } from "../sync/outcome.ts";
import type { IncludedPolicy } from "../trust/policy/load.ts";
import { mandatesOf } from "../trust/policy/mandatory.ts";
import type { TrustOptions } from "../trust/signer.ts";

export interface EnforceOptions extends CommonOptions, RegistryOptions, Pick<TrustOptions, "policy"> {
  /** Work out what would go, and change nothing. */
  readonly dryRun?: boolean;
  /** To install mandatory bundles for. Default: those installed for, detected, or with the exported managed entry. */
  readonly harnesses?: readonly string[];
}

export interface RemovedBundle {
  readonly name: string;
  /** True for a revocation, false for a broken rule. */
  readonly revoked: boolean;
  readonly reason: string;
  /** Its committed files were left, and go with a commit. */
  readonly vendored: boolean;
  /** It is mandatory, so its guards stay, and deny. */
  readonly guardsKept?: boolean;
}

export interface EnforcedProject {
  readonly root: string;
  readonly scope: "project" | "user";
  readonly removed: readonly RemovedBundle[];
  readonly changes: readonly Change[];
  readonly backups: readonly Backup[];
  /** Why it could not be checked or changed, in whole or in part. */
  readonly problem?: string;
}

export interface EnforceResult {
  /** False when a mandatory bundle or a project has a problem, or still holds committed files of a forbidden bundle. */
  readonly ok: boolean;
  readonly dryRun: boolean;
  /** Every policy that applied: its file, or its reference and serial. */
  readonly policies: readonly string[];
  readonly included: readonly IncludedPolicy[];
  /** One for each bundle that a policy's `install` names. */
  readonly installed: readonly MandatoryInstall[];
  readonly projects: readonly EnforcedProject[];
}

const UNCHANGED = { removed: [], changes: [], backups: [] };

/**
 * Refreshes the policy, installs what it requires, and uninstalls what it forbids from every project of this user.
 * No project's lockfile changes.
 * Where a part of the policy cannot be read, the rest is enforced before that is thrown.
 */
export function enforce(options: EnforceOptions = {}): Promise<EnforceResult> {
  return withSession(options, async (session) => {
    const { dryRun = false } = options;
    const { files, included } = await session.refreshPolicy("insist");
    const reading = { dryRun, salvage: true };
    const installed: MandatoryInstall[] = [];
    for (const mandate of mandatesOf(files, session.context)) {
      const global = findWorkspace({ global: true }, session.context);
      const outcome = inWorkspace(session, global, { dryRun }, (project) =>
        installMandatory(project, mandate, options),
      );
      const failure = (error: unknown): MandatoryInstall => {
        const { message, hint } = asSkillociError(error);
        return { reference: mandate.reference, problem: [message, hint].filter(Boolean).join(". ") };
      };
      installed.push(await outcome.catch(failure));
    }
    const outcomes = await forEachProject(
      session.context,
      (workspace) => inWorkspace(session, workspace, reading, (project) => enforceIn(project, dryRun)),
      reading,
    );
    await session.policy();
    const projects = outcomes.map((outcome): EnforcedProject => ({ ...UNCHANGED, ...outcome }));
    const ok =
      !installed.some(({ problem }) => problem) &&
      !projects.some(({ problem, removed }) => problem || removed.some(({ vendored }) => vendored));
    return { ok, dryRun, policies: files.map(({ path }) => path), included, installed, projects };
  });
}

async function enforceIn(
  project: WritableProject,
  dryRun: boolean,
): Promise<Pick<EnforcedProject, "removed" | "changes" | "backups" | "problem">> {
  const { forbidden, confirmed, problems } = await checkProject(project.session, project.workspace, project.state);
  const leaving = forbidden.filter(({ installed }) => installed);
  const names = leaving.map(({ name }) => name);
  const eviction = names.length > 0 ? await evict(project, names, { dryRun }) : undefined;
  if (!dryRun) for (const [name, records] of confirmed) restOn(project, name, records);
  const lost = names
    .filter((name) => project.state.inferred?.includes(name))
    .map((name) => `${name}'s receipt is lost, so remove its config entries and any edited skill by hand`);
  const problem =
    [project.state.lockProblem, ...lost, ...problems, ...(eviction?.problems ?? [])].filter(Boolean).join("; ") ||
    undefined;
  if (!eviction) return { ...UNCHANGED, problem };
  const { vendored, guarding, changes, backups } = eviction;
  const removed = leaving.map(({ name, revoked, reason }) => ({
    name,
    revoked,
    reason,
    vendored: vendored.includes(name),
    ...(guarding.includes(name) && { guardsKept: true }),
  }));
  return { removed, changes, backups, problem };
}

/** After a key is rotated, the launcher and `verify` need the new signature in place of the old one. */
function restOn({ context, workspace }: WritableProject, name: string, records: Records): void {
  const record = readProject(context, workspace.folder);
  const usage = record.bundles.get(name);
  if (!usage) return;
  const others = usage.uses.filter((path) => !path.startsWith("signatures/"));
  const uses = [...new Set([...others, ...storePaths(context, [...records.keys()])])].sort();
  saveProject({ ...record, bundles: new Map(record.bundles).set(name, { ...usage, uses }) });
  saveRecords(records);
}
