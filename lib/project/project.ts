import { existsSync } from "node:fs";
import { dirname, join, parse } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Context } from "../context.ts";
import { findWorkingTree } from "../git/worktree.ts";
import type { Backup } from "../install/backup.ts";
import { Boundary } from "../install/boundary.ts";
import { JOURNAL_NAME, readJournal, removeIfEmpty } from "../install/journal.ts";
import { tidyStateFolder } from "../install/ledger.ts";
import { withLock } from "../install/lock.ts";
import { endTransaction } from "../install/transaction.ts";
import { type Session, type SessionOptions, underCurrentPolicy, withSession } from "../session.ts";
import { readIfPresent } from "../support/files.ts";
import { readChoices } from "./choices.ts";
import {
  findWorkspace,
  type ReadOptions,
  readState,
  type ScopeOptions,
  type State,
  type Workspace,
} from "./workspace.ts";

/** A workspace as one command found it. */
export interface Project {
  readonly session: Session;
  readonly context: Context;
  readonly workspace: Workspace;
  readonly state: State;
}

/** A project that the command may change. */
export interface WritableProject extends Project {
  /** What was saved while clearing up after a run that was cut off. */
  readonly recovered: readonly Backup[];
  /** Runs `write` under the lock. If `state` or `isCurrent` no longer holds by then, the whole command starts again. */
  whileLocked<Result>(isCurrent: () => boolean, write: () => Promise<Result>): Promise<Result>;
}

type Action<Result> = (project: WritableProject) => Promise<Result>;

class ProjectChanged extends Error {}

export function readProjectAt(session: Session, workspace: Workspace, options?: ReadOptions): Project {
  const state = readState(workspace, session.context, options);
  session.installed = state.ledger.owned.map(([, claims]) => claims);
  return { session, context: session.context, workspace, state };
}

/** Runs a command in the project that the options name. */
export function withProject<Result>(
  options: SessionOptions & ScopeOptions & ReadOptions & { readonly dryRun?: boolean },
  action: Action<Result>,
): Promise<Result> {
  return withSession(options, async (session) =>
    inWorkspace(session, findWorkspace(options, session.context), options, action),
  );
}

export function inWorkspace<Result>(
  session: Session,
  workspace: Workspace,
  options: ReadOptions & { readonly dryRun?: boolean },
  action: Action<Result>,
): Promise<Result> {
  return underCurrentPolicy(() => tryInWorkspace(session, workspace, options, action));
}

/** The first try takes no lock until it has to write, so a command with nothing to do writes nothing. */
async function tryInWorkspace<Result>(
  session: Session,
  workspace: Workspace,
  { dryRun, salvage, merge }: ReadOptions & { readonly dryRun?: boolean },
  action: Action<Result>,
): Promise<Result> {
  const first = readProjectAt(session, workspace, { salvage, merge });
  if (dryRun || first.state.ledger.tidy) {
    let isWriting = false;
    const whileLocked: WritableProject["whileLocked"] = (isCurrent, write) =>
      exclusively(workspace, session.context, (recovered) => {
        isWriting = recovered.length === 0 && isFresh(first) && isCurrent();
        return isWriting ? write() : Promise.reject(new ProjectChanged());
      });
    try {
      return await action({ ...first, recovered: [], whileLocked });
    } catch (error) {
      // What another run is changing can look broken; that is settled under the lock.
      if (!(error instanceof ProjectChanged) && (dryRun || isWriting || isFresh(first))) throw error;
    }
  }
  return exclusively(workspace, session.context, (recovered) =>
    action({ ...readProjectAt(session, workspace, { salvage, merge }), recovered, whileLocked: (_, write) => write() }),
  );
}

/** Takes the workspace's lock, and clears up after any run that was cut off. */
export async function exclusively<Result>(
  workspace: Workspace,
  context: Context,
  action: (recovered: Backup[]) => Promise<Result>,
): Promise<Result> {
  const { stateFolder, root } = workspace;
  try {
    return await withLock(stateFolder, context, async () => {
      try {
        const file = join(stateFolder, JOURNAL_NAME);
        const journal = existsSync(file) ? readJournal(file, root, boundaryOf(workspace)) : undefined;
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

/** A project may be a clone, so it stays inside itself. The user's own files, and the links among them, may lead anywhere. */
export function boundaryOf({ scope, root }: Workspace, homes: readonly string[] = []): Boundary {
  if (scope === "user") return new Boundary([...new Set([root, ...homes].map((folder) => parse(folder).root))]);
  const excludeFile = findWorkingTree(root)?.excludeFile;
  return new Boundary([root], excludeFile ? [excludeFile, dirname(excludeFile)] : []);
}

function isFresh({ context, workspace, state: { ledger, lockBytes, choices, tree } }: Project): boolean {
  return (
    isDeepStrictEqual(choices, readChoices(context, workspace.folder, tree)) &&
    ledger.isCurrent() &&
    readIfPresent(workspace.lockfile)?.toString() === lockBytes?.toString()
  );
}
