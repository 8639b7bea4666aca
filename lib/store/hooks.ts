// Read at hook calls, so it validates nothing and imports nothing heavy.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Context } from "../context.ts";
import { hasCode } from "../errors.ts";
import { fingerprint } from "../support/fingerprint.ts";
import { LOCKFILE_NAME, RECEIPT_PATH } from "./project-root.ts";

/** The hooks that this user installed in one project, or globally. No repository can write it. */
export interface HookRecord {
  /** Holds the lockfile. */
  readonly folder: string;
  /** The folder's `identityOf`, by which it is known after a move. */
  readonly identity: string;
  readonly scope: "project" | "user";
  /** It is in a linked git worktree. */
  readonly inWorktree?: boolean;
  readonly bundles: readonly InstalledHooks[];
}

export interface InstalledHooks {
  /** As the lockfile names the bundle. */
  readonly name: string;
  /** The three are absent for a linked working tree. */
  readonly repository?: string;
  readonly digest?: string;
  readonly signer?: string;
  readonly routes: readonly HookRoute[];
  readonly marketplaces?: readonly ListedMarketplace[];
}

/** A project's plugin folder that the user's own settings have to name, as they hold a dispatch entry. */
export interface ListedMarketplace {
  readonly harness: string;
  readonly file: string;
  readonly name: string;
  readonly folder: string;
}

/** How one harness reaches one bundle's hooks. */
export interface HookRoute {
  readonly harness: string;
  readonly codeId: string;
  /** The hash of the stored protocol. */
  readonly protocol: string;
  readonly hooks: readonly RoutedHook[];
  /** The variables that show that a neighbouring harness, which has entries of its own, started the hook. */
  readonly guests?: readonly string[];
  /** The user's config file or module, where the project's own entries do not reach every session. */
  readonly dispatchIn?: string;
}

export interface RoutedHook {
  /** In the words of the entry: the harness's own for a config file, and ours for a module. So is `matcher`. */
  readonly event: string;
  readonly position: number;
  readonly matcher?: string;
  readonly guards?: boolean;
}

export function hookRecordPath({ dirs }: Context, folder: string): string {
  return join(dirs.store, "hooks", `${folder.replace(/\W/g, "_").slice(-100)}-${fingerprint(folder)}.json`);
}

/** A damaged record throws, so that its guards deny. */
function readHookRecord(context: Context, folder: string): HookRecord | undefined {
  try {
    const record = JSON.parse(readFileSync(hookRecordPath(context, folder), "utf8")) as HookRecord;
    return record.folder === folder ? record : undefined;
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  }
}

/** Those that can be read. */
export function listHookRecords({ dirs }: Context): HookRecord[] {
  const folder = join(dirs.store, "hooks");
  return (existsSync(folder) ? readdirSync(folder) : []).flatMap((name) => {
    try {
      return name.endsWith(".json") ? [JSON.parse(readFileSync(join(folder, name), "utf8")) as HookRecord] : [];
    } catch {
      return [];
    }
  });
}

/** The projects that hold `start`, the nearest first. A worktree inside its main checkout is not part of that. */
export function recordsAround(start: string, context: Context): HookRecord[] {
  if (!existsSync(start)) return dirname(start) === start ? [] : recordsAround(dirname(start), context);
  const found: HookRecord[] = [];
  for (let folder = realpathSync.native(start); ; folder = dirname(folder)) {
    const record = recordOfProject(folder, context);
    if (record?.scope === "project") found.push(record);
    if (record?.inWorktree || dirname(folder) === folder) return found;
  }
}

/** None, where no hook is installed globally. */
export function globalRecord(context: Context): HookRecord[] {
  const { config } = context.dirs;
  const record = existsSync(config) ? readHookRecord(context, realpathSync.native(config)) : undefined;
  return record ? [record] : [];
}

export function identityOf(folder: string): string {
  const { dev, ino, birthtimeNs } = statSync(folder, { bigint: true });
  return `${dev}:${ino}:${birthtimeNs}`;
}

function recordOfProject(folder: string, context: Context): HookRecord | undefined {
  const hasReceipt = existsSync(join(folder, RECEIPT_PATH));
  if (!hasReceipt && !existsSync(join(folder, LOCKFILE_NAME))) return undefined;
  const record = readHookRecord(context, folder);
  if (record || !hasReceipt) return record;
  const identity = identityOf(folder);
  return listHookRecords(context).find((moved) => moved.identity === identity && !existsSync(moved.folder));
}
