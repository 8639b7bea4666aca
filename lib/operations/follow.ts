import type { CommonOptions } from "../context.ts";
import { followClone } from "../follow/clone.ts";
import { recordFollowed } from "../follow/followed.ts";
import type { HookFile } from "../follow/git-hooks.ts";
import { approvalsFor, followSessions } from "../follow/sessions.ts";
import { loadProfiles } from "../harness/catalog.ts";
import type { Backup } from "../install/backup.ts";
import { recordedNames } from "../project/harness-choice.ts";
import { findWorkspace, type ScopeOptions } from "../project/workspace.ts";
import { withSession } from "../session.ts";
import type { WriteOptions } from "../sync/apply.ts";
import { installLauncher } from "../sync/launcher.ts";
import type { Change } from "../sync/outcome.ts";

export interface FollowOptions extends CommonOptions, ScopeOptions, WriteOptions {
  /** Undo it. */
  readonly off?: boolean;
  /** With `global`: those that get the entry, or lose it. Otherwise: those to install for, beside a project's own. */
  readonly harnesses?: readonly string[];
}

export interface FollowResult {
  readonly dryRun: boolean;
  /** Each file that has to call skilloci for git. Any state but `written` and `present` leaves `text` for the user to add. */
  readonly hooks: readonly HookFile[];
  /** Those that now run `pull --auto` when a session starts. */
  readonly harnesses: readonly string[];
  /** What a harness wants approved before it runs a new hook. */
  readonly next: readonly string[];
  readonly changes: readonly Change[];
  readonly backups: readonly Backup[];
}

/** Has git, or with `global` each harness, run `pull --auto` whenever the lockfile may have moved. */
export function follow(options: FollowOptions = {}): Promise<FollowResult> {
  return withSession(options, async ({ context }) => {
    const { dryRun = false, off = false, harnesses: named = [] } = options;
    const workspace = findWorkspace(options, context);
    // A misspelt name is refused now, and not by a hook much later.
    if (!off) await loadProfiles(named, context);
    if (!off && !dryRun) installLauncher(context);
    if (options.global) {
      const { following, changes, backups } = await followSessions(workspace, options, context);
      const next = off || changes.length === 0 ? [] : await approvalsFor(following.harnesses, context);
      return { dryRun, hooks: [], harnesses: following.harnesses, next, changes, backups };
    }
    const harnesses = recordedNames(named, workspace, context);
    const { following, changes, backups } = await followClone(workspace.root, { ...options, harnesses }, context);
    if (!dryRun) recordFollowed(context, workspace.root, !off);
    return { dryRun, hooks: following.hooks, harnesses: [], next: [], changes, backups };
  });
}
