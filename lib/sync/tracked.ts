import { dirname, join } from "node:path";
import type { Context } from "../context.ts";
import { gitOutput, type WorkingTree } from "../git/worktree.ts";
import type { Plan } from "../install/plan.ts";
import { isInside, realPathOf } from "../support/files.ts";
import { boundaryFor, type DesiredState } from "./compare.ts";

/**
 * Takes out of a plan the removal of what git tracks, and of links to it. Such files were the repository's before a
 * pull adopted them, or someone made them so. Vendored files are ours, and do go.
 */
export function sparingTracked(plan: Plan, desired: DesiredState, context: Context): { plan: Plan; spared: string[] } {
  const { tree, ledger } = desired.state;
  const boundary = boundaryFor(desired);
  const removals = plan.replacements
    .filter(({ wanted, isTakenOver }) => wanted === undefined && !isTakenOver)
    .map(({ path }) => path);
  if (!tree || removals.length === 0) return { plan, spared: [] };
  const claimed = [...ledger.vendor.bundles.values()].flatMap(({ folders, files }) => [
    ...folders.keys(),
    ...files.keys(),
  ]);
  const vendored = new Set(claimed.map((path) => boundary.locate(path)));
  const going = removals.filter((path) => !vendored.has(path));
  const spared = new Set(trackedAmong(going, tree, context));
  const isSpared = (path: string): boolean => spared.has(path) || (dirname(path) !== path && isSpared(dirname(path)));
  if (spared.size === 0) return { plan, spared: [] };
  const replacements = plan.replacements.filter(({ path }) => !spared.has(path));
  return {
    plan: { ...plan, replacements, differences: plan.differences.filter(({ path }) => !isSpared(path)) },
    spared: [...spared],
  };
}

/** Those of the paths that git tracks, that hold a file which it tracks, or that lead to either. */
export function trackedAmong(paths: readonly string[], { top }: WorkingTree, context: Context): string[] {
  const parents = [...new Set(paths.map((path) => dirname(path)))].filter((path) => isInside(top, path));
  const ask = ["--literal-pathspecs", "ls-files", "-z", "--", ...parents];
  const tracked = new Set<string>();
  for (const name of (parents.length > 0 && gitOutput(top, ask, context)?.split("\0")) || [])
    for (let path = join(top, name); path.length > top.length && !tracked.has(path); path = dirname(path))
      tracked.add(path);
  return paths.filter((path) => tracked.has(path) || tracked.has(realPathOf(path)));
}
