import type { CommonOptions } from "../context.ts";
import { gitCacheFolder } from "../git/cache.ts";
import { cacheUsage } from "../oci/cache.ts";
import { searchCacheFolder } from "../search/kept.ts";
import { withSession } from "../session.ts";
import { emptyCaches, sizeOf, surveyStore } from "../store/prune.ts";

export interface CacheOptions extends CommonOptions {
  /** Empty the download cache, and delete from the store what no project uses. Backups are never touched. */
  readonly prune?: boolean;
  readonly dryRun?: boolean;
  /** Also stop sparing projects whose folders are gone, and hooks that an open session may still call. */
  readonly force?: boolean;
}

export interface FolderUsage {
  readonly path: string;
  readonly bytes: number;
}

/** Sizes are those found before any pruning. */
export interface CacheResult {
  readonly cache: FolderUsage;
  readonly store: FolderUsage & { readonly unusedBytes: number };
  readonly backups: FolderUsage;
  readonly projects: readonly string[];
  /** Projects whose folders are gone. They may only have moved, so what they use stays unless forced. */
  readonly vanished: readonly string[];
  readonly pruned: boolean;
}

export function cache(options: CacheOptions = {}): Promise<CacheResult> {
  return withSession(options, async ({ context }) => {
    const { dirs } = context;
    const { items, projects, vanished } = surveyStore(context, options.force === true);
    const unused = items.filter(({ inUse }) => !inUse);
    const total = (some: typeof items): number => some.reduce((sum, { bytes }) => sum + bytes, 0);
    const result = {
      cache: {
        path: dirs.cache,
        bytes: cacheUsage(context).bytes + sizeOf(gitCacheFolder(context)) + sizeOf(searchCacheFolder(context)),
      },
      store: { path: dirs.store, bytes: total(items), unusedBytes: total(unused) },
      backups: { path: dirs.backups, bytes: sizeOf(dirs.backups) },
      projects: projects.map(({ folder }) => folder).sort(),
      vanished: vanished.map(({ folder }) => folder).sort(),
      pruned: options.prune === true && !options.dryRun,
    };
    if (result.pruned) emptyCaches({ items, projects, vanished }, options.force === true, context);
    return result;
  });
}
