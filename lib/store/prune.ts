import { existsSync, lstatSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Context } from "../context.ts";
import { gitCacheFolder } from "../git/cache.ts";
import { backUp } from "../install/backup.ts";
import { observe } from "../install/observe.ts";
import { clearCache } from "../oci/cache.ts";
import { searchCacheFolder } from "../search/kept.ts";
import { listIfPresent, move, removeTree } from "../support/files.ts";
import { changesIn } from "./changed.ts";
import { leasedCode } from "./lease.ts";
import { listProjects, type ProjectRecord } from "./projects.ts";
import { shownSecretsPath, versionPath } from "./runtime.ts";
import { readVersion } from "./versions.ts";

export interface StoreItem {
  readonly path: string;
  readonly bytes: number;
  readonly inUse: boolean;
}

export interface StoreSurvey {
  readonly items: readonly StoreItem[];
  readonly projects: readonly ProjectRecord[];
  /** Deleted, or only moved or unmounted: nothing here can tell which. */
  readonly vanished: readonly ProjectRecord[];
}

const PRUNED_FOLDERS = ["blobs", "signatures", "adapters", "readings", "scans", "code", "servers"];
const STAGING_GRACE_MS = 60 * 60_000;

/** `force` forgets the projects that have vanished, and the sessions that may still be open. */
export function surveyStore(context: Context, force: boolean): StoreSurvey {
  // Listed before the projects, because a pull records what it uses before it stores it.
  const names = PRUNED_FOLDERS.flatMap((kind) =>
    listIfPresent(join(context.dirs.store, kind)).map((name) => `${kind}/${name}`),
  );
  const projects = listProjects(context);
  const vanished = projects.filter(({ folder }) => !existsSync(folder));
  const counted = projects.filter((project) => !(force && vanished.includes(project)));
  const used = new Set(counted.flatMap(({ bundles }) => [...bundles.values()].flatMap(({ uses }) => uses)));
  const running = leasedCode(context, force).filter((id) => !used.has(`code/${id}`));
  for (const id of running)
    for (const path of [`code/${id}`, ...(readVersion(context, id)?.uses ?? [])]) used.add(path);
  const items = names.map((name) => {
    const path = join(context.dirs.store, name);
    const age = Date.now() - (lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
    const isBeingWritten = /\/\.|\.tmp$/.test(name) && age < STAGING_GRACE_MS;
    return { path, bytes: isBeingWritten ? 0 : sizeOf(path), inUse: used.has(name) || isBeingWritten };
  });
  return { items, projects, vanished };
}

/** Empties the download caches, and takes from the store what the survey found unused. */
export function emptyCaches({ items, vanished }: StoreSurvey, force: boolean, context: Context): void {
  clearCache(context);
  removeTree(gitCacheFolder(context));
  removeTree(searchCacheFolder(context));
  removeTree(join(context.dirs.store, "sandbox", "plans"));
  for (const { path, inUse } of items) if (!inUse) discard(path, context);
  for (const { file } of force ? vanished : []) rmSync(file, { force: true });
}

/** What was written beside the code is the user's, so it goes to the backups. */
function discard(path: string, context: Context): void {
  const kind = basename(dirname(path));
  if ((kind === "code" || kind === "servers") && !/^\.|\.tmp$/.test(basename(path))) {
    const { tree, changed } = changesIn(path, context);
    if (changed.length > 0) backUp(context, tree, tree, changed);
  }
  // Renamed first, so that a kill never leaves half a folder under a name that the launcher trusts.
  move(path, `${path}.tmp`);
  removeTree(`${path}.tmp`);
  if (kind !== "code") return;
  removeTree(versionPath(context, basename(path)));
  removeTree(shownSecretsPath(basename(path), context));
}

export function sizeOf(path: string): number {
  return [...observe(path).items.values()].reduce((sum, { stats }) => sum + stats.size, 0);
}
