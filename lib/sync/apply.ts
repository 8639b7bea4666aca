import { existsSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import type { Context } from "../context.ts";
import type { Backup } from "../install/backup.ts";
import { removeIfEmpty } from "../install/journal.ts";
import type { Plan } from "../install/plan.ts";
import { isCurrent, transact } from "../install/transaction.ts";
import { saveChoices } from "../project/choices.ts";
import { formatLockfile, type Lockfile } from "../project/lockfile.ts";
import { removeOldPatches, writeNewPatches } from "../project/patch-files.ts";
import type { WritableProject } from "../project/project.ts";
import { saveReceiptCopy } from "../project/salvage.ts";
import type { Workspace } from "../project/workspace.ts";
import { saveProject } from "../store/projects.ts";
import { saveRecords } from "../store/records.ts";
import { writeAtomically } from "../support/files.ts";
import { collectIfGrown } from "../support/runtime.ts";
import { boundaryFor, type DesiredState } from "./compare.ts";
import { type DispatchChange, syncDispatch } from "./dispatch.ts";
import { hookRecordAfter, isHookRecordSaved, saveHookRecord } from "./hook-record.ts";
import { type Change, changesOf, warningsOf } from "./outcome.ts";
import type { Planned } from "./plan.ts";
import { pendingReceipt, receiptsAfter } from "./receipts.ts";
import { stamp } from "./stamp.ts";
import { projectAfter, saveProjectInTransit, storeCode, storeRecords } from "./store.ts";

export interface WriteOptions {
  /** Work out the changes and make none. */
  readonly dryRun?: boolean;
  /** Back up and replace what is in the way. */
  readonly force?: boolean;
}

export interface Applied {
  readonly dryRun: boolean;
  readonly lockfile: string;
  readonly lockfileChanged: boolean;
  /** The lockfile is that of the user's own install, which no repository holds. */
  readonly global?: true;
  /** Skill folders, files and config files. */
  readonly changes: readonly Change[];
  readonly backups: readonly Backup[];
  /** Changed config files that git will show. Our entries in them are the same on every machine. */
  readonly committable: readonly string[];
  /** Changes to the dispatch entries in the user's own config, if any. */
  readonly dispatch?: readonly DispatchChange[];
}

/** What `apply` would do. */
export function preview(planned: Planned): Applied {
  return report(planned, true, []);
}

/** Makes the disk match the plan. */
export async function apply(project: WritableProject, planned: Planned): Promise<Applied> {
  const { desired, force, context } = planned;
  const requireSamePolicy = (): void => {
    if (desired.install.length > 0) project.session.requireSamePolicy();
  };
  requireSamePolicy();
  saveRecords(desired.profileRecords ?? new Map());
  if (isSettled(planned)) {
    saveProject(await projectAfter(desired, context));
    await storeCode(desired, force, context);
    storeRecords(desired, context);
    saveReceiptCopy(context, desired.workspace);
    return finish(project, planned, []);
  }
  const backups = await project.whileLocked(
    () => isCurrent(wholePlan(planned)),
    () => write(planned, requireSamePolicy),
  );
  return finish(project, planned, backups);
}

async function finish(project: WritableProject, planned: Planned, backups: readonly Backup[]): Promise<Applied> {
  const { desired, dispatch, force, context } = planned;
  const record = hookRecordAfter(desired, context);
  const isNew = !isHookRecordSaved(record, context);
  // First, so that a pull in another project keeps the entries that this one needs.
  if (isNew) saveHookRecord(record, context);
  const written = isNew || dispatch.length > 0 ? await syncDispatch(desired, { force }, context) : undefined;
  await stamp(project, planned);
  const all = [...project.recovered, ...backups, ...(written?.backups ?? [])];
  return report({ ...planned, dispatch: written?.changes ?? [] }, false, all);
}

/** Writes the lockfile alone. */
export async function applyToLockfile(
  project: WritableProject,
  lock: Lockfile,
  { dryRun = false }: WriteOptions,
): Promise<Applied> {
  const { workspace, state, recovered } = project;
  const lockfileChanged = changesLock({ lock, state });
  const backups = [...recovered];
  if (lockfileChanged && !dryRun)
    await project.whileLocked(
      () => true,
      async () => {
        project.session.requireSamePolicy();
        backups.push(...replaceLockfile({ workspace, state, lock }, project.context));
      },
    );
  return { dryRun, lockfile: workspace.lockfile, lockfileChanged, changes: [], backups, committable: [] };
}

function report(planned: Planned, dryRun: boolean, backups: readonly Backup[]): Applied {
  const { desired, plan, ignores, dispatch, context } = planned;
  for (const warning of warningsOf(planned)) context.warn(warning);
  const { lockfile } = desired.workspace;
  const lockfileChanged = changesLock(desired);
  return {
    dryRun,
    lockfile,
    lockfileChanged,
    ...(desired.workspace.scope === "user" && { global: true }),
    changes: changesOf(plan),
    backups,
    committable: ignores.visible,
    ...(dispatch.length > 0 && { dispatch }),
  };
}

function wholePlan({ plan, ignores }: Planned): Plan {
  return { ...plan, edits: [...ignores.edits, ...plan.edits] };
}

export function writeLockfile({ lockfile, stateFolder }: Workspace, lock: Lockfile): void {
  if (lock.bundles.size === 0) rmSync(lockfile, { force: true });
  else
    writeAtomically(lockfile, formatLockfile(lock), statSync(lockfile, { throwIfNoEntry: false })?.mode, stateFolder);
}

/** With its patches. Gives the backups of those that go. */
function replaceLockfile(
  { workspace, state, lock }: Pick<DesiredState, "workspace" | "state" | "lock">,
  context: Context,
): Backup[] {
  writeNewPatches(workspace, lock);
  writeLockfile(workspace, lock);
  return removeOldPatches(workspace, state.lock, lock, context);
}

async function write(planned: Planned, requireSamePolicy: () => void): Promise<readonly Backup[]> {
  const { desired, force, context } = planned;
  const plan = wholePlan(planned);
  const { workspace, state, install, remove } = desired;
  const { ledger } = state;
  const project = await projectAfter(desired, context);
  const boundary = boundaryFor(desired);
  const madeBefore = workspace.scope === "project" ? ledger.made.map((folder) => boundary.locate(folder)) : ledger.made;
  if (install.some(({ code }) => code)) saveProjectInTransit(state.project, project);
  await storeCode(desired, force, context);
  let id = "";
  let dropped: Backup[] = [];
  const contents = new Map(install.map(({ name, content }) => [name, content]));
  const { edits, made, backups } = await transact(
    {
      ...{ plan, contents, force, root: workspace.root, stateFolder: workspace.stateFolder },
      beforeCommit(transactionId, folders) {
        requireSamePolicy();
        id = transactionId;
        saveProjectInTransit(state.project, project);
        storeRecords(desired, context);
        ledger.writePending(
          id,
          pendingReceipt(desired, receiptsAfter(desired, plan.edits, [...madeBefore, ...folders])),
        );
        // From here on, a plain `pull` finishes the work.
        if (changesLock(desired)) dropped = replaceLockfile(desired, context);
      },
    },
    context,
  );
  collectIfGrown();
  const { local, vendor } = receiptsAfter(desired, edits, removeIfEmpty([...madeBefore, ...made]));
  ledger.write(local, vendor, new Set([...contents.keys(), ...remove]), id);
  saveReceiptCopy(context, workspace);
  saveProject(project);
  // Again, since the record knows a moved project by its receipt.
  saveChoices(context, workspace.folder, { ...desired.choices, harnesses: desired.harnesses });
  if (state.tree && !existsSync(state.tree.excludeFile)) removeIfEmpty([dirname(state.tree.excludeFile)]);
  return [...dropped, ...backups];
}

function isSettled({ desired, plan, ignores }: Planned): boolean {
  if (plan.replacements.length + plan.edits.length + ignores.edits.length > 0 || changesLock(desired)) return false;
  const { local, vendor } = receiptsAfter(desired, [], desired.state.ledger.made);
  return desired.state.ledger.holds(local, vendor);
}

function changesLock({ lock, state }: Pick<DesiredState, "lock" | "state">): boolean {
  return Boolean(state.isMerged) || (lock !== state.lock && formatLockfile(lock) !== formatLockfile(state.lock));
}
