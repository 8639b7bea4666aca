import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { findWorkingTree, type WorkingTree } from "../git/worktree.ts";
import type { Scope } from "../harness/profile.ts";
import { Boundary } from "../install/boundary.ts";
import { Ledger } from "../install/ledger.ts";
import { findRoot, STATE_FOLDER } from "../store/project-root.ts";
import { type ProjectRecord, readProject } from "../store/projects.ts";
import { readIfPresent, realPathOf } from "../support/files.ts";
import { type Choices, readChoices } from "./choices.ts";
import {
  EMPTY_LOCKFILE,
  firstMarkerIn,
  LOCKFILE_NAME,
  type LockedBundle,
  type Lockfile,
  parseLockfile,
} from "./lockfile.ts";
import { mergeLockfile } from "./merge-lockfile.ts";
import { lockOrRecorded, salvagedLedger } from "./salvage.ts";

export interface ScopeOptions {
  /** Use the user's own lockfile and folders. */
  readonly global?: boolean;
  /** The project's folder. Default: found by walking up from `cwd`. */
  readonly project?: string;
}

/** A project, or the user's home. */
export interface Workspace {
  readonly scope: Scope;
  /** What is installed into. */
  readonly root: string;
  /** Holds the lockfile and the state folder. */
  readonly folder: string;
  readonly lockfile: string;
  readonly stateFolder: string;
}

/** What a workspace's files said at one moment. */
export interface State {
  readonly lockBytes: Buffer | undefined;
  readonly lock: Lockfile;
  /** Why the lockfile cannot be read, where `lock` was salvaged. */
  readonly lockProblem?: string;
  /** `lock` is the merge of two sides, and is yet to be written. */
  readonly isMerged?: boolean;
  readonly ledger: Ledger;
  /** The bundles whose receipt is lost. `ledger` holds only those of their files that could be recognised. */
  readonly inferred?: readonly string[];
  readonly project: ProjectRecord;
  readonly choices: Choices;
  /** Where the project is under git. */
  readonly tree: WorkingTree | undefined;
}

export interface ReadOptions {
  /** For a recall, which no damage to the project may stop: the store's records stand in for its lockfile and receipt. */
  readonly salvage?: boolean;
  /** Read a lockfile with conflict markers as the merge of its sides. */
  readonly merge?: boolean;
}

export function findWorkspace(options: ScopeOptions, context: Context): Workspace {
  if (options.global && options.project !== undefined) {
    throw new SkillociError("invalid-input", "--global and --project name two places", { hint: "Give one of them." });
  }
  if (options.global) {
    const folder = realPathOf(context.dirs.config);
    const [lockfile, stateFolder] = [realPathOf(join(folder, LOCKFILE_NAME)), join(folder, STATE_FOLDER)];
    return { scope: "user", root: context.home, folder, lockfile, stateFolder };
  }
  const start = resolve(context.cwd, options.project ?? ".");
  if (!statSync(start, { throwIfNoEntry: false })?.isDirectory()) {
    throw new SkillociError("invalid-input", `${start} is not a folder`, {
      hint: "Name an existing folder with --project.",
    });
  }
  const root = options.project === undefined ? findRoot(realPathOf(start)) : realPathOf(start);
  const boundary = new Boundary([root]);
  const [lockfile, stateFolder] = [
    boundary.follow(join(root, LOCKFILE_NAME)),
    boundary.follow(join(root, STATE_FOLDER)),
  ];
  return { scope: "project", root, folder: root, lockfile, stateFolder };
}

export function readState(workspace: Workspace, context: Context, { salvage, merge }: ReadOptions = {}): State {
  const lockBytes = readIfPresent(workspace.lockfile);
  const tree = workspace.scope === "project" ? findWorkingTree(workspace.root) : undefined;
  const project = readProject(context, workspace.folder);
  const receipts = salvage
    ? salvagedLedger(context, workspace, project)
    : { ledger: new Ledger(workspace.stateFolder, workspace.root) };
  const isMerged = merge && lockBytes && firstMarkerIn(lockBytes) >= 0;
  const readLock = (): Lockfile =>
    lockBytes ? (isMerged ? mergeLockfile : parseLockfile)(lockBytes, workspace.lockfile, context) : EMPTY_LOCKFILE;
  const state = {
    tree,
    choices: readChoices(context, workspace.folder, tree),
    lockBytes,
    isMerged,
    lock: EMPTY_LOCKFILE,
    ...receipts,
    project,
  };
  return { ...state, ...(salvage ? lockOrRecorded(readLock, context, state) : { lock: readLock() }) };
}

/** Refuses the home folder as a project, since a project's harness files there would be the user's global ones. */
export function refuseHomeAsProject(
  { scope, root }: Workspace,
  { lockBytes }: State,
  options: ScopeOptions,
  { home }: Context,
): void {
  if (scope === "user" || lockBytes || options.project !== undefined || root !== realPathOf(home)) return;
  throw new SkillociError("invalid-input", `${root} is your home folder, not a project`, {
    hint: "Add --global to install for all your projects, or go to a project.",
  });
}

export function nothingLocked(
  { folder }: Workspace,
  { ledger }: State,
  code: "invalid-input" | "drift" = "invalid-input",
): SkillociError {
  const [name] = [...ledger.local.bundles].find(([, { digest }]) => digest) ?? [];
  if (name) {
    return new SkillociError(code, `${name} is installed in ${folder}, but no lockfile there names it`, {
      advice: (command) => `Restore ${LOCKFILE_NAME}, or run ${command("remove", name)}.`,
    });
  }
  return new SkillociError(code, `No bundle is locked in ${folder}`, {
    advice: (command) =>
      `Add one with ${command("pull", "REF --key PUBLISHER.pub")}, or go to the project that has ${LOCKFILE_NAME}.`,
  });
}

export function unknownBundle(name: string, known: Iterable<string>): SkillociError {
  const names = [...new Set(known)];
  return new SkillociError("invalid-input", `There is no bundle "${name}" here`, {
    hint:
      names.length > 0
        ? `Name one of: ${names.join(", ")}.`
        : "Run it in the project that has the bundle, or add --global.",
  });
}

/** The named entry of the lockfile, or all of them. */
export function selectLocked(workspace: Workspace, state: State, name?: string): [string, LockedBundle][] {
  const { lock } = state;
  if (lock.bundles.size === 0) throw nothingLocked(workspace, state);
  if (name !== undefined && !lock.bundles.has(name)) throw unknownBundle(name, lock.bundles.keys());
  return [...lock.bundles].filter(([key]) => key === (name ?? key));
}
