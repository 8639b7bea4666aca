import { existsSync } from "node:fs";
import { join } from "node:path";
import type { CommonOptions, Context } from "../context.ts";
import { asSkillociError, type SkillociError } from "../errors.ts";
import { followClone } from "../follow/clone.ts";
import { FOLLOW_FOLDER } from "../follow/clone-files.ts";
import { listFollowed, recordFollowed } from "../follow/followed.ts";
import { sessionReceiptPlace } from "../follow/session-receipt.ts";
import { followSessions } from "../follow/sessions.ts";
import { findWorkingTree } from "../git/worktree.ts";
import type { Backup } from "../install/backup.ts";
import { inWorkspace } from "../project/project.ts";
import { findWorkspace } from "../project/workspace.ts";
import { withSession } from "../session.ts";
import { listProjects } from "../store/projects.ts";
import { emptyCaches, surveyStore } from "../store/prune.ts";
import type { Applied, WriteOptions } from "../sync/apply.ts";
import type { Change } from "../sync/outcome.ts";
import { trackedAmong } from "../sync/tracked.ts";
import { emptyProject, removeDispatchEntries, removeLauncher } from "../sync/uninstall.ts";

export interface RemoveEverywhereOptions extends CommonOptions, WriteOptions {}

export interface RemoveEverywhereResult {
  readonly dryRun: boolean;
  /** Each project, and the global install, that held something. */
  readonly projects: readonly EmptiedProject[];
  readonly changes: readonly Change[];
  /** The changed files that git tracks, such as a config file with a team's entries. */
  readonly tracked: readonly string[];
  readonly backups: readonly Backup[];
  /** Projects whose folders are gone. One that was only moved still has its files. */
  readonly vanished: readonly string[];
  /** Places that were left as they are. The launcher then stays too. */
  readonly problems: readonly RemovalProblem[];
}

interface EmptiedProject {
  readonly root: string;
  readonly removed: readonly string[];
  readonly mandatory: readonly string[];
  readonly vendored: readonly string[];
}

interface RemovalProblem extends Pick<SkillociError, "code" | "message" | "details"> {
  readonly root: string;
}

type Removal = Pick<Applied, "changes" | "backups">;

/** Takes out all that skilloci wrote for this user. Lockfiles, keys, settings, data and backups stay. */
export function removeEverywhere(options: RemoveEverywhereOptions = {}): Promise<RemoveEverywhereResult> {
  return withSession(options, async (session) => {
    const { context } = session;
    const { dryRun = false, force } = options;
    const global = findWorkspace({ global: true }, context);
    const recorded = listProjects(context).map(({ folder }) => folder);
    // The store does not know of a project that was moved or copied.
    const known = new Set([...recorded, ...listFollowed(context), findWorkspace({}, context).folder]);
    const roots = [...known].filter((folder) => folder !== global.folder && existsSync(folder)).sort();
    const [projects, written, problems]: [EmptiedProject[], Removal[], RemovalProblem[]] = [[], [], []];
    const attempt = (root: string, work: () => Promise<Removal>): Promise<unknown> =>
      work().then(
        (result) => written.push(result),
        (error: unknown) => {
          const { code, message, details } = asSkillociError(error);
          problems.push({ root, code, message, details });
        },
      );

    // First, so that no hook installs again what is taken out next.
    for (const root of roots.filter(isFollowed)) await attempt(root, () => unfollow(root, options, context));
    if (existsSync(sessionReceiptPlace(context).stateFolder))
      await attempt(context.home, () => followSessions(global, { dryRun, force, off: true }, context));
    for (const project of [...roots, undefined]) {
      await attempt(project ?? context.home, async () => {
        const workspace = project ? findWorkspace({ project }, context) : global;
        if (!existsSync(workspace.stateFolder) && !recorded.includes(workspace.folder))
          return { changes: [], backups: [] };
        const result = await inWorkspace(session, workspace, { dryRun, salvage: true }, (found) =>
          emptyProject(found, { dryRun, force, keepsShared: true }),
        );
        const { removed, mandatory, vendored, changes, dispatch = [], backups } = result;
        if (removed.length + mandatory.length > 0)
          projects.push({ root: workspace.root, removed, mandatory, vendored });
        return { changes: [...changes, ...dispatch], backups };
      });
    }
    // What stays installed needs these, or its guards would stop running.
    if (problems.length === 0) await attempt(context.home, () => removeDispatchEntries(global, options, context));
    if (problems.length === 0 && projects.every(({ mandatory }) => mandatory.length === 0)) {
      written.push({ changes: removeLauncher(options, context), backups: [] });
      if (!dryRun) emptyCaches(surveyStore(context, true), true, context);
    }
    const changes = new Map(written.flatMap((one) => one.changes).map(({ path, action }) => [path, { path, action }]));
    return {
      ...{ dryRun, projects, problems },
      changes: [...changes.values()],
      tracked: [...new Set(roots.flatMap((root) => trackedIn(root, [...changes.keys()], context)))],
      backups: written.flatMap(({ backups }) => backups),
      vanished: recorded.filter((folder) => !existsSync(folder)),
    };
  });
}

function trackedIn(root: string, paths: readonly string[], context: Context): string[] {
  const tree = findWorkingTree(root);
  return tree ? trackedAmong(paths, tree, context) : [];
}

function isFollowed(root: string): boolean {
  const tree = findWorkingTree(root);
  return tree !== undefined && existsSync(join(tree.commonFolder, FOLLOW_FOLDER));
}

async function unfollow(root: string, { dryRun, force }: WriteOptions, context: Context): Promise<Removal> {
  const result = await followClone(root, { dryRun, force, off: true, harnesses: [] }, context);
  if (!dryRun) recordFollowed(context, root, false);
  return result;
}
