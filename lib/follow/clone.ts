import { join } from "node:path";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { findWorkingTree, ignorePattern, type WorkingTree } from "../git/worktree.ts";
import { NOTHING } from "../install/claims.ts";
import type { Desired, DesiredEntry } from "../install/desired.ts";
import { isMadeByUs } from "../install/editors/script.ts";
import type { Ledger } from "../install/ledger.ts";
import { portablePath } from "../install/receipt.ts";
import { launcherPath } from "../launch/location.ts";
import { isInside } from "../support/files.ts";
import { formatJson } from "../support/json.ts";
import type { WriteOptions } from "../sync/apply.ts";
import { type FollowState, ownFile, type Reconciled, reconcile } from "../sync/reconcile.ts";
import { FOLLOW_FOLDER, hookScript, readCloneSettings, SCRIPT_PATH, SETTINGS_PATH } from "./clone-files.ts";
import { listWorkingTrees } from "./git.ts";
import { BLOCK_ID, type Clone, findBlocks, type HookFile, obstacleAt, placeHooks, topOf } from "./git-hooks.ts";
import { scriptAt } from "./hook-script.ts";

export interface CloneOptions extends WriteOptions {
  readonly off?: boolean;
  readonly harnesses: readonly string[];
}

interface FollowingClone extends FollowState {
  readonly hooks: readonly HookFile[];
}

/** Adds a project to those that the clone's git hooks follow, or takes the hooks out. */
export function followClone(
  root: string,
  options: CloneOptions,
  context: Context,
): Promise<Reconciled<FollowingClone>> {
  const tree = findWorkingTree(root);
  if (!tree) {
    throw new SkillociError("invalid-input", `${root} is not in a git repository`, {
      hint: "Run it in a clone, or add --global to follow at the start of each session.",
    });
  }
  const { commonFolder } = tree;
  const place = { root: commonFolder, stateFolder: join(commonFolder, FOLLOW_FOLDER) };
  return reconcile(place, options, context, async (ledger) => {
    const clone = { commonFolder, tops: listWorkingTrees(tree.top, context) };
    const wanted = options.off ? { desired: NOTHING, hooks: [] } : desire(root, tree, clone, options, context);
    return { ...wanted, ...ownedIn(clone, tree, ledger, context), harnesses: [] };
  });
}

function desire(
  root: string,
  { top, commonFolder, excludeFile }: WorkingTree,
  clone: Clone,
  { harnesses }: CloneOptions,
  context: Context,
): { desired: Desired; hooks: HookFile[] } {
  const hooks = [
    ...new Map(clone.tops.flatMap((one) => placeHooks(clone, one, context)).map((hook) => [hook.file, hook])).values(),
  ];
  const written = hooks.filter(({ state }) => state === "written");
  const entries: DesiredEntry[] = written.map(({ file, format, text }) => ({ file, format, id: BLOCK_ID, text }));
  const inEachTree = sorted(
    written.flatMap(({ file }) => {
      const holder = topOf(clone, file);
      return holder ? [portablePath(holder, file)] : [];
    }),
  );
  const patterns = inEachTree.map((path) => ignorePattern(top, join(top, path)));
  const hiding = { file: excludeFile, format: "gitignore", id: BLOCK_ID, text: patterns.join("\n") } as const;

  const earlier = readCloneSettings(commonFolder);
  const settings = {
    projects: sorted([...(earlier?.projects ?? []), portablePath(top, root) || "."]),
    harnesses: harnesses.length > 0 ? harnesses : (earlier?.harnesses ?? []),
    inEachTree,
  };
  const files = [
    ownFile(join(commonFolder, SETTINGS_PATH), formatJson(settings)),
    ownFile(join(commonFolder, SCRIPT_PATH), hookScript(launcherPath(context))),
  ];
  return {
    desired: { folders: [], files, entries: patterns.length > 0 ? [hiding, ...entries] : entries },
    // The other working trees have the same tracked files, so one line for each is enough.
    hooks: hooks
      .filter(({ file, state }) => state === "written" || (topOf(clone, file) ?? top) === top)
      .map(({ file, text, state }) => ({ file, text, state })),
  };
}

/** The receipt is not enough: other tools rename hooks, a clone can be copied, and a commit can take a file over. */
function ownedIn(
  clone: Clone,
  { excludeFile }: WorkingTree,
  ledger: Ledger,
  context: Context,
): Pick<FollowState, "owned" | "traces" | "made"> {
  const found = clone.tops.flatMap((top) => findBlocks(clone, top, context));
  const isStillOurs = ({ file }: DesiredEntry): boolean =>
    file === excludeFile || (scriptAt(file).includes(SCRIPT_PATH) && !obstacleAt(clone, file, context));
  const owned = [...ledger.owned.map(([, claims]) => claims), { folders: new Map(), files: new Map(), entries: found }];
  const renamed = found.filter(({ file }) => isMadeByUs(scriptAt(file)) && !ledger.paths.includes(file));
  return {
    owned: owned.map((claims) => ({ ...claims, entries: claims.entries.filter(isStillOurs) })),
    traces: new Map([...ledger.traces, ...renamed.map(({ file }) => [file, { file: true }] as const)]),
    made: ledger.made.filter((folder) => [clone.commonFolder, ...clone.tops].some((top) => isInside(top, folder))),
  };
}

function sorted(texts: readonly string[]): string[] {
  return [...new Set(texts)].sort();
}
