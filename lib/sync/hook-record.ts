import { existsSync, rmSync } from "node:fs";
import type { Context } from "../context.ts";
import { listedMarketplaces } from "../harness/place/plugin/entries.ts";
import { type HookRecord, hookRecordPath, identityOf, listHookRecords } from "../store/hooks.ts";
import { saveRecords, unsavedRecords } from "../store/records.ts";
import type { DesiredState } from "./compare.ts";

/** The workspace's hook record as it will be after the plan is applied. */
export function hookRecordAfter(
  { workspace, state, profiles, install, remove, lock }: DesiredState,
  context: Context,
): HookRecord {
  const { folder, scope } = workspace;
  const identity = existsSync(folder) ? identityOf(folder) : "";
  const earlier = listHookRecords(context).filter((record) => isOf(record, { folder, identity }));
  const isLeftAlone = (name: string): boolean =>
    state.ledger.local.bundles.has(name) && !remove.includes(name) && !install.some((one) => one.name === name);
  // There, even a bundle with no hooks is listed, since it takes the place of the main checkout's.
  const inWorktree = state.tree && state.tree.gitFolder !== state.tree.commonFolder ? true : undefined;
  const installed = install.flatMap(({ name, digest, signer, routes, desired }) => {
    const repository = digest && lock.bundles.get(name)?.repository;
    const listed = profiles.flatMap((profile) =>
      listedMarketplaces(desired, { profile, scope, project: workspace.root, context }),
    );
    const marketplaces = listed.length > 0 ? listed : undefined;
    return routes.length > 0 || inWorktree || marketplaces
      ? [{ name, repository, digest, signer, routes, marketplaces }]
      : [];
  });
  const bundles = [...(earlier[0]?.bundles.filter(({ name }) => isLeftAlone(name)) ?? []), ...installed];
  // The global folder may not exist yet, and never moves.
  const record = { folder, identity: scope === "user" ? "" : identity, scope, inWorktree };
  return { ...record, bundles: bundles.sort((a, b) => (a.name < b.name ? -1 : 1)) };
}

export function isHookRecordSaved(record: HookRecord, context: Context): boolean {
  if (record.bundles.length === 0) return !existsSync(hookRecordPath(context, record.folder));
  return unsavedRecords(filesOf(record, context)).length === 0;
}

export function saveHookRecord(record: HookRecord, context: Context): void {
  if (record.bundles.length > 0) saveRecords(filesOf(record, context));
  else rmSync(hookRecordPath(context, record.folder), { force: true });
  for (const { folder } of listHookRecords(context).filter((moved) => isOf(moved, record)))
    if (folder !== record.folder) rmSync(hookRecordPath(context, folder), { force: true });
}

/** Also from before the folder was moved. */
function isOf(record: HookRecord, { folder, identity }: Pick<HookRecord, "folder" | "identity">): boolean {
  return record.folder === folder || (record.identity === identity && !existsSync(record.folder));
}

function filesOf(record: HookRecord, context: Context): Map<string, Buffer> {
  return new Map([[hookRecordPath(context, record.folder), Buffer.from(JSON.stringify(record))]]);
}
