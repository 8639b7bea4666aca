// The dispatch entries in the user's own config. They follow from the hook records of all projects.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../context.ts";
import { messageOf, SkillociError } from "../errors.ts";
import { dispatchEntries, dispatchModule } from "../harness/adapter/dispatch-entry.ts";
import { BUILT_IN_PROFILES } from "../harness/catalog.ts";
import { hookFiles, templateOf } from "../harness/locations.ts";
import { inFile } from "../harness/place/placement.ts";
import { marketplaceEntry } from "../harness/place/plugin/entries.ts";
import type { Profile } from "../harness/profile.ts";
import type { Backup } from "../install/backup.ts";
import { NOTHING, unionOf } from "../install/claims.ts";
import type { Desired } from "../install/desired.ts";
import type { Ledger } from "../install/ledger.ts";
import { findWorkspace } from "../project/workspace.ts";
import { type HookRecord, type HookRoute, type ListedMarketplace, listHookRecords } from "../store/hooks.ts";
import { realPathOf } from "../support/files.ts";
import type { WriteOptions } from "./apply.ts";
import type { DesiredState } from "./compare.ts";
import { hookRecordAfter } from "./hook-record.ts";
import type { Change } from "./outcome.ts";
import { isWritable } from "./placeable.ts";
import { ownFile } from "./reconcile.ts";
import { reconcileInHome } from "./reconcile-home.ts";

export interface DispatchChange extends Change {
  /** The harness's title. */
  readonly harness: string;
  /** Whether some project still needs the entry. */
  readonly needed: boolean;
  /** What changes is the list of plugin folders, which untrusted projects need there. */
  readonly plugins?: boolean;
}

/** Makes the entries of this workspace's harnesses match what all projects need, once this one is as desired. */
export async function syncDispatch(
  desired: DesiredState,
  options: WriteOptions,
  context: Context,
): Promise<{ changes: DispatchChange[]; backups: Backup[] }> {
  const { profiles, dropped = [], install } = desired;
  const record = hookRecordAfter(desired, context);
  const result = { changes: [] as DispatchChange[], backups: [] as Backup[] };
  const builtIn = BUILT_IN_PROFILES.filter(({ id }) => ![...profiles, ...dropped].some((one) => one.id === id));
  for (const profile of record.scope === "project" ? [...profiles, ...dropped, ...builtIn] : []) {
    const place = { root: context.home, stateFolder: join(realPathOf(context.dirs.config), `dispatch-${profile.id}`) };
    const isWanted = routesOf([record], profile).length > 0;
    if (!isWanted && marketplacesOf([record], profile).length === 0 && !existsSync(place.stateFolder)) continue;
    const decide = async ({ owned }: Ledger) => {
      const others = listHookRecords(context).filter(({ folder }) => folder !== record.folder && existsSync(folder));
      const routes = routesOf([record, ...others], profile);
      const listed = { ...NOTHING, entries: marketplacesOf([record, ...others], profile).map(marketplaceEntry) };
      const hadHooks = owned.some(
        ([, { files, entries }]) => files.size > 0 || entries.some((one) => "at" in one && one.kind === "item"),
      );
      return {
        plugins: routes.length === 0 && !hadHooks,
        desired: unionOf(desiredFor(profile, routes, context), listed),
        harnesses: [profile.id],
        needed: routes.length > 0,
      };
    };
    try {
      const global = findWorkspace({ global: true }, context);
      const { changes, backups, following } = await reconcileInHome(place, global, options, context, decide);
      for (const { path } of options.dryRun ? changes : []) requireWritable(path, profile);
      result.changes.push(
        ...changes.map((change) => ({
          ...change,
          harness: profile.title,
          needed: following.needed,
          ...(following.plugins && { plugins: true }),
        })),
      );
      result.backups.push(...backups);
    } catch (error) {
      // An entry that is left over runs nothing, so it stops no removal.
      if (isWanted && install.length > 0) throw error;
      if (options.dryRun && !builtIn.includes(profile))
        context.warn(`${profile.title}'s own settings are left as they are: ${messageOf(error)}`);
    }
  }
  return result;
}

/** As where a dotfile manager owns the file. Going on would leave the project's guards off. */
function requireWritable(path: string, { id, title }: Profile): void {
  if (isWritable(path)) return;
  throw new SkillociError("conflict", `${path} is read-only, and ${title} needs a dispatch entry there to run hooks`, {
    hint: `Make it writable, or leave out the harness: name the others with --harness, or run \`skilloci remove --harness ${id}\`.`,
  });
}

function routesOf(records: readonly HookRecord[], { id }: Profile): HookRoute[] {
  const routes = records.flatMap(({ bundles }) => bundles.flatMap((bundle) => bundle.routes));
  return routes.filter(({ harness, dispatchIn }) => harness === id && dispatchIn);
}

function marketplacesOf(records: readonly HookRecord[], { id }: Profile): ListedMarketplace[] {
  const all = records.flatMap(({ bundles }) => bundles.flatMap(({ marketplaces = [] }) => marketplaces));
  return all.filter(({ harness }) => harness === id);
}

/** A user may keep several homes for one harness. */
function desiredFor(profile: Profile, routes: readonly HookRoute[], context: Context): Desired {
  const { id, hooks: dialect } = profile;
  const inPlace = (place: string): Desired => {
    const hooks = routes.flatMap((route) => (route.dispatchIn === place ? route.hooks : []));
    if (dialect?.channel === "plugin") {
      const source = dispatchModule(id, dialect, hooks, context);
      return { ...NOTHING, files: [ownFile(place, source)] };
    }
    const config = hookFiles(profile).find(({ path }) => templateOf(path, "user"));
    if (!dialect || !config) return NOTHING;
    const entries = dispatchEntries(id, dialect, hooks, context).map(({ event, value }) => {
      const at = [...(config.at ?? []), ...(dialect.list ? [] : [event])];
      return { ...inFile({ ...config, file: place }), kind: "item" as const, at, value };
    });
    return { ...NOTHING, entries };
  };
  return [...new Set(routes.flatMap(({ dispatchIn }) => dispatchIn ?? []))].map(inPlace).reduce(unionOf, NOTHING);
}
