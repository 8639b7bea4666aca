import type { Context } from "../context.ts";
import { harnessAdvice, hookAdvice } from "../harness/advice.ts";
import { COMPONENTS } from "../harness/profile.ts";
import { isInside, realPathOf } from "../support/files.ts";
import type { DesiredState } from "./compare.ts";
import { leftToUser, type ManagedReport } from "./managed.ts";
import type { Change } from "./outcome.ts";

/**
 * What the user has to grant because of these changes. A harness asks once for a folder, unless its files show that it
 * was granted, and again for anything that it approves by content.
 */
export async function approvalsOwed(
  { workspace, state, profiles, install }: DesiredState,
  changes: readonly Change[],
  hasNewParts: (bundle: string) => boolean,
  managed: readonly ManagedReport[],
  context: Context,
): Promise<string[]> {
  const written = changes.filter(({ action }) => action !== "remove");
  const owed = new Set<string>();
  for (const profile of written.length > 0 ? profiles : []) {
    const advice = await harnessAdvice(profile, workspace.scope, workspace.root, context);
    const routes = install.flatMap((bundle) => bundle.routes).filter(({ harness }) => harness === profile.id);
    const open = leftToUser(COMPONENTS, profile, managed);
    if (open.includes("hooks") && routes.some(({ hooks }) => hooks.some(({ guards }) => guards))) {
      const stopping = await hookAdvice({ profile, scope: workspace.scope, project: workspace.root, context });
      for (const { problem, fix } of stopping.filter(({ kind }) => kind === "setting"))
        owed.add(`${profile.title}: no required guard runs, since ${problem}. ${fix}`);
    }
    for (const { name, reports } of install) {
      const report = reports.find(({ harness }) => harness === profile.id);
      const changed = (report?.components ?? []).filter(
        ({ component, where }) => open.includes(component) && where && holdsAny(realPathOf(where), written),
      );
      const isNew = hasNewParts(name) || !state.ledger.harnesses.includes(profile.id);
      for (const { components, fix, records, renews } of profile.approvals ?? []) {
        const isConcerned =
          report?.approvals.includes(fix) && changed.some(({ component }) => components.includes(component));
        const isOpen = !records || advice.some((one) => one.fix === fix);
        if (isConcerned && (renews || (isNew && isOpen))) owed.add(`${profile.title}: ${fix}`);
      }
    }
  }
  return [...owed];
}

function holdsAny(place: string, changes: readonly Change[]): boolean {
  return changes.some(({ path }) => isInside(place, path));
}
