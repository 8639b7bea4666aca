import { statSync } from "node:fs";
import type { Context } from "../context.ts";
import type { Difference } from "../install/difference.ts";
import { launcherPath } from "../launch/location.ts";
import { hookRecordPath } from "../store/hooks.ts";
import { realPathOf } from "../support/files.ts";
import type { DesiredState } from "../sync/compare.ts";
import { syncDispatch } from "../sync/dispatch.ts";
import { hookRecordAfter, isHookRecordSaved } from "../sync/hook-record.ts";
import { needsLauncher } from "../sync/launcher.ts";

/** What keeps a harness from reaching the installed hooks, outside the workspace and the bundles' code. */
export async function inspectReach(desired: DesiredState, context: Context): Promise<Difference[]> {
  const { install, workspace } = desired;
  const script = launcherPath(context);
  const launching = install.find(needsLauncher);
  const isEmpty = launching && statSync(script, { throwIfNoEntry: false })?.size === 0;
  const found: Difference[] = isEmpty ? [{ bundle: launching.name, path: script, problem: "modified" }] : [];

  const dispatched = install.filter(({ routes }) => routes.some(({ dispatchIn }) => dispatchIn));
  if (dispatched.length === 0) return found;
  const { changes } = await syncDispatch(desired, { dryRun: true, force: true }, context);
  const isSaved = isHookRecordSaved(hookRecordAfter(desired, context), context);
  for (const { name, routes, isFromOtherBuild } of dispatched) {
    const changed = changes.map(({ path }) => path).filter((path) => routes.some((one) => isAt(one.dispatchIn, path)));
    const paths = isSaved ? changed : [hookRecordPath(context, workspace.folder), ...changed];
    found.push(
      ...paths.map((path): Difference => ({ bundle: name, path, problem: isFromOtherBuild ? "outdated" : "missing" })),
    );
  }
  return found;
}

function isAt(place: string | undefined, path: string): boolean {
  return place !== undefined && realPathOf(place) === realPathOf(path);
}
