import { statSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Context } from "../context.ts";
import type { Profile } from "../harness/profile.ts";
import type { Boundary } from "../install/boundary.ts";
import { type Claims, claimsOf, NOTHING } from "../install/claims.ts";
import { RECEIPT_NAME } from "../install/ledger.ts";
import { type Plan, plan } from "../install/plan.ts";
import type { ReadAhead } from "../install/read-ahead.ts";
import type { Lockfile } from "../project/lockfile.ts";
import { boundaryOf } from "../project/project.ts";
import type { Workspace } from "../project/workspace.ts";
import type { Records } from "../store/records.ts";
import { requireHonestReceipts } from "./honest-receipts.ts";
import { leftoverSearches } from "./leftovers.ts";
import { withoutReadOnly } from "./placeable.ts";
import type { InstallTarget, RenderedBundle } from "./render.ts";
import { claimingPatched, type KnownEdits, withoutKept } from "./spare-edits.ts";

/** What a workspace should hold. */
export interface DesiredState extends InstallTarget {
  readonly lock: Lockfile;
  readonly install: readonly RenderedBundle[];
  /** Installed bundles that should go. Any other is left alone. */
  readonly remove: readonly string[];
  /** Harnesses that were installed for, and no longer are. */
  readonly dropped?: readonly Profile[];
  /** The launch ids of locked bundles that are not in `install`, if they can be had. */
  readonly launchIdsOfLocked?: (names: readonly string[]) => Promise<string[] | undefined>;
  /** Whether the committed files of the bundles that go are left in place. */
  readonly keepsVendored?: boolean;
  /** Config files that cannot be edited. The bundles that go keep their entries there, in the receipt too. */
  readonly unreadable?: readonly string[];
  /** Entries that an earlier version wrote and a colleague committed, by bundle. */
  readonly committed?: readonly (readonly [bundle: string, entries: Claims["entries"]])[];
  readonly edits?: KnownEdits;
  readonly readAhead?: ReadAhead;
  /** Copies of the profile files that are installed for. */
  readonly profileRecords?: Records;
  /**
   * Says which paths are an author's source. If a receipt lists one, it is dropped from the receipt and the files
   * stay.
   */
  readonly isSource?: (path: string) => boolean;
}

/** plan = compare(desired, receipt, disk) */
export async function compare(
  desired: DesiredState,
  force: boolean,
  context: Context,
): Promise<{ plan: Plan; readOnly: string[] }> {
  const { workspace, state, install, remove, edits } = desired;
  if (workspace.scope === "project") requireHonestReceipts(desired, context);
  const wanted = new Map([
    ...remove.map((name) => [name, NOTHING] as const),
    ...install.map((bundle) => [bundle.name, edits ? withoutKept(bundle.desired, edits) : bundle.desired] as const),
  ]);
  const owned = state.ledger.owned.map(([name, claims]) => {
    const committed = desired.keepsVendored ? state.ledger.vendor.bundles.get(name) : undefined;
    const entries = claims.entries.filter(({ file }) => !desired.unreadable?.includes(file));
    const own = edits ? claimingPatched(claims, edits) : claims;
    return [name, without({ ...own, entries }, committed, desired.isSource)] as const;
  });
  for (const [name, entries] of desired.committed ?? []) owned.push([name, { ...claimsOf(NOTHING), entries }]);
  const boundary = boundaryFor(desired);
  const whole = await plan({
    ...{ desired: wanted, owned, traces: state.ledger.traces, boundary, force },
    searches: desired.unreadable ? [] : await leftoverSearches(desired, boundary, context),
    takenOver: state.takenOver,
    readAhead: desired.readAhead,
    modes: keepsModes(workspace, context),
  });
  if (workspace.scope === "project") return { plan: whole, readOnly: [] };
  const asked = [...wanted.values()].flatMap(({ folders, files, entries }) => [
    ...[...folders, ...files].map(({ path }) => path),
    ...entries.map(({ file }) => file),
  ]);
  return withoutReadOnly(whole, asked);
}

function without(claims: Claims, kept: Claims | undefined, isSource: DesiredState["isSource"]): Claims {
  if (!kept && !isSource) return claims;
  const isDropped = (path: string): boolean =>
    Boolean(isSource?.(path) || kept?.folders.has(path) || kept?.files.has(path));
  const keep = <Value>(paths: ReadonlyMap<string, Value>): Map<string, Value> =>
    new Map([...paths].filter(([path]) => !isDropped(path)));
  const entries = claims.entries.filter((entry) => !kept?.entries.some((other) => isDeepStrictEqual(entry, other)));
  return { folders: keep(claims.folders), files: keep(claims.files), entries };
}

/** Windows has no executable bit, and mounts such as WSL's /mnt/c set it on every file, our own receipt included. */
function keepsModes({ stateFolder }: Workspace, { platform }: Context): boolean {
  const receipt = statSync(join(stateFolder, RECEIPT_NAME), { throwIfNoEntry: false });
  return platform !== "win32" && !(receipt && receipt.mode & 0o100);
}

export function boundaryFor({ workspace, state, install }: DesiredState): Boundary {
  return boundaryOf(
    workspace,
    workspace.scope === "user" ? [...install.flatMap(({ roots }) => roots), ...state.ledger.paths] : [],
  );
}
