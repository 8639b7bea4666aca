import { rmSync, statSync } from "node:fs";
import { join, parse } from "node:path";
import type { Context } from "../context.ts";
import type { Backup } from "../install/backup.ts";
import { Boundary } from "../install/boundary.ts";
import { JOURNAL_NAME, readJournal, removeIfEmpty } from "../install/journal.ts";
import { tidyStateFolder } from "../install/ledger.ts";
import { withLock } from "../install/lock.ts";
import type { Plan } from "../install/plan.ts";
import { endTransaction, isCurrent, transact } from "../install/transaction.ts";
import { formatLockfile, type Lockfile } from "../project/lockfile.ts";
import { readState, type State, type Workspace } from "../project/workspace.ts";
import { saveProject } from "../store/projects.ts";
import { readIfPresent, writeAtomically } from "../support/files.ts";
import { boundaryOf, compare, type DesiredState } from "./compare.ts";
import { type Change, changesOf, refuseConflicts, warningsOf } from "./outcome.ts";
import { pendingReceipt, type Receipts, receiptsAfter } from "./receipts.ts";
import { projectAfter, saveProjectInTransit, storeCode, storeRecords } from "./store.ts";

export interface WriteOptions {
  /** Work out the changes and make none. */
  readonly dryRun?: boolean;
  /** Back up and replace what is in the way. */
  readonly force?: boolean;
}

export interface Decision extends DesiredState {
  readonly lock: Lockfile;
  /** As the receipt names them. */
  readonly harnesses: readonly string[];
}

export interface Applied {
  readonly dryRun: boolean;
  readonly lockfile: string;
  readonly lockfileChanged: boolean;
  /** Skill folders, files and config files. */
  readonly changes: readonly Change[];
  readonly backups: readonly Backup[];
}

type Decide<Made extends Decision> = (state: State) => Promise<Made>;
type Planned<Made extends Decision> = { readonly decision: Made; readonly plan: Plan };

/** Decides, plans and writes. The first look takes no lock, so a run with nothing to do writes nothing. */
export async function apply<Made extends Decision>(
  workspace: Workspace,
  options: WriteOptions,
  context: Context,
  decide: Decide<Made>,
): Promise<{ decision: Made; applied: Applied }> {
  const { dryRun = false, force = false } = options;
  const look = async (state: State): Promise<Planned<Made>> => {
    const decision = await decide(state);
    return { decision, plan: await compare(decision, force, context) };
  };
  const finish = (
    { decision, plan }: Planned<Made>,
    backups: readonly Backup[],
  ): { decision: Made; applied: Applied } => {
    for (const warning of warningsOf(decision, plan, force)) context.warn(warning);
    const lockfileChanged = changesLock(decision);
    return {
      decision,
      applied: { dryRun, lockfile: workspace.lockfile, lockfileChanged, changes: changesOf(plan), backups },
    };
  };

  const state = readState(workspace, context);
  if (dryRun) return finish(refuseConflicts(await look(state), force), []);
  // What another run is changing can look broken; that is settled under the lock.
  const first = state.ledger.tidy
    ? await look(state).catch((error) => (isFresh(workspace, state) ? Promise.reject(error) : undefined))
    : undefined;
  if (first && isSettled(first)) {
    saveProject(await projectAfter(first.decision, first.decision.harnesses, context));
    await storeCode(first.decision, force, context);
    storeRecords(first.decision);
    return finish(first, []);
  }
  return exclusively(workspace, context, async (recovered) => {
    const stillTrue = first && isFresh(workspace, state) && isCurrent(first.plan);
    const planned = refuseConflicts(stillTrue ? first : await look(readState(workspace, context)), force);
    return finish(planned, [...recovered, ...(await write(planned, force, context))]);
  });
}

/** Takes the workspace's lock, and clears up after any run that was cut off. */
export async function exclusively<Result>(
  workspace: Workspace,
  context: Context,
  action: (recovered: Backup[]) => Promise<Result>,
): Promise<Result> {
  const { stateFolder, root, scope } = workspace;
  try {
    return await withLock(stateFolder, context, async () => {
      try {
        const file = join(stateFolder, JOURNAL_NAME);
        // The user's own journal cannot come from a clone, and may name any harness home.
        const journal = readJournal(file, root, new Boundary([scope === "project" ? root : parse(root).root]));
        if (journal) context.step("Clearing up after an interrupted run");
        return await action(journal ? endTransaction(file, journal, context) : []);
      } finally {
        tidyStateFolder(stateFolder);
      }
    });
  } finally {
    removeIfEmpty([stateFolder]);
  }
}

export function writeLockfile({ lockfile, stateFolder }: Workspace, lock: Lockfile): void {
  if (lock.bundles.size === 0) rmSync(lockfile, { force: true });
  else
    writeAtomically(lockfile, formatLockfile(lock), statSync(lockfile, { throwIfNoEntry: false })?.mode, stateFolder);
}

async function write(
  { decision, plan }: Planned<Decision>,
  force: boolean,
  context: Context,
): Promise<readonly Backup[]> {
  const { workspace, state, install, remove } = decision;
  const { ledger } = state;
  const project = await projectAfter(decision, decision.harnesses, context);
  const boundary = boundaryOf(decision);
  const madeBefore = workspace.scope === "project" ? ledger.made.map((folder) => boundary.locate(folder)) : ledger.made;
  if (install.some(({ code }) => code)) saveProjectInTransit(state.project, project);
  await storeCode(decision, force, context);
  let id = "";
  const contents = new Map(install.map(({ name, content }) => [name, content]));
  const { edits, made, backups } = await transact(
    {
      ...{ plan, contents, force, root: workspace.root, stateFolder: workspace.stateFolder },
      beforeCommit(transactionId, folders) {
        id = transactionId;
        saveProjectInTransit(state.project, project);
        storeRecords(decision);
        ledger.writePending(
          id,
          pendingReceipt(decision, receiptsOf(decision, plan.edits, [...madeBefore, ...folders])),
        );
        // From here on, a plain `pull` finishes the work.
        if (changesLock(decision)) writeLockfile(workspace, decision.lock);
      },
    },
    context,
  );
  const { local, vendor } = receiptsOf(decision, edits, removeIfEmpty([...madeBefore, ...made]));
  ledger.write(local, vendor, new Set([...contents.keys(), ...remove]), id);
  saveProject(project);
  return backups;
}

function receiptsOf(decision: Decision, edits: Plan["edits"], made: readonly string[]): Receipts {
  return receiptsAfter(decision, { harnesses: decision.harnesses, vendorHarnesses: decision.lock.vendor, edits, made });
}

function isSettled({ decision, plan }: Planned<Decision>): boolean {
  if (plan.replacements.length + plan.edits.length > 0 || changesLock(decision)) return false;
  const { local, vendor } = receiptsOf(decision, [], decision.state.ledger.made);
  return decision.state.ledger.holds(local, vendor);
}

function changesLock({ lock, state }: Decision): boolean {
  return lock !== state.lock && formatLockfile(lock) !== formatLockfile(state.lock);
}

function isFresh(workspace: Workspace, { ledger, lockBytes }: State): boolean {
  return ledger.isCurrent() && readIfPresent(workspace.lockfile)?.toString() === lockBytes?.toString();
}
