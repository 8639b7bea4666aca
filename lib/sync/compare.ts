import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { BUILT_IN_PROFILES } from "../harness/catalog.ts";
import { configFiles, ownFolders, skillFolders } from "../harness/locations.ts";
import type { Profile } from "../harness/profile.ts";
import { Boundary } from "../install/boundary.ts";
import { type Claims, NOTHING } from "../install/claims.ts";
import { describeDifference, isConflict } from "../install/difference.ts";
import { RECEIPT_NAME } from "../install/ledger.ts";
import { type Plan, plan } from "../install/plan.ts";
import { portablePath } from "../install/receipt.ts";
import { attributesFile } from "../install/vendor.ts";
import type { Lockfile } from "../project/lockfile.ts";
import type { Project } from "../project/project.ts";
import type { Workspace } from "../project/workspace.ts";
import { isInside } from "../support/files.ts";
import type { InstallTarget, RenderedBundle } from "./render.ts";

/** What a workspace should hold. */
export interface DesiredState extends InstallTarget {
  readonly lock: Lockfile;
  readonly install: readonly RenderedBundle[];
  /** Installed bundles that should go. Any other is left alone. */
  readonly remove: readonly string[];
  /** Whether the committed files of the bundles that go are left in place. */
  readonly keepsVendored?: boolean;
  /** Says which paths are an author's source. A claim on one is forgotten, never acted on. */
  readonly isSource?: (path: string) => boolean;
}

export interface Planned {
  readonly desired: DesiredState;
  readonly plan: Plan;
  readonly force: boolean;
  readonly context: Context;
}

/** Compares, and refuses to overwrite or delete what is the user's. */
export async function planChanges(
  { context }: Project,
  desired: DesiredState,
  { force = false }: { readonly force?: boolean },
): Promise<Planned> {
  const plan = await compare(desired, force, context);
  const conflicts = force ? [] : plan.differences.filter(isConflict);
  if (conflicts.length === 0) return { desired, plan, force, context };
  throw new SkillociError("conflict", "Going on would overwrite or delete something of yours, so nothing was changed", {
    details: conflicts.map((one) => describeDifference(one, (path) => portablePath(desired.workspace.root, path))),
    hint: "Move it away, or add --force to back it up and go on.",
  });
}

/** plan = compare(desired, receipt, disk) */
export function compare(desired: DesiredState, force: boolean, context: Context): Promise<Plan> {
  const { workspace, state, install, remove } = desired;
  if (workspace.scope === "project") requireHonestReceipts(desired, context);
  const wanted = new Map([
    ...remove.map((name) => [name, NOTHING] as const),
    ...install.map(({ name, desired }) => [name, desired] as const),
  ]);
  const { traces } = state.ledger;
  const owned = state.ledger.owned.map(([name, claims]) => {
    const committed = desired.keepsVendored ? state.ledger.vendor.bundles.get(name) : undefined;
    return [name, without(claims, committed, desired.isSource)] as const;
  });
  return plan({
    desired: wanted,
    owned,
    traces,
    boundary: boundaryOf(desired),
    force,
    modes: keepsModes(workspace, context),
  });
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

export function boundaryOf({ workspace, state, install }: DesiredState): Boundary {
  if (workspace.scope === "project") return new Boundary([workspace.root]);
  // The user's own receipt is trusted, and may name a harness home that no variable points to any more.
  const outside = state.ledger.paths.filter((path) => !isInside(workspace.root, path)).map((path) => dirname(path));
  return new Boundary([...new Set([workspace.root, ...install.flatMap(({ roots }) => roots), ...outside])]);
}

/** A receipt may come from a clone, so it may name only places where some harness keeps such things. */
function requireHonestReceipts({ workspace, state, profiles }: DesiredState, context: Context): void {
  const claims = state.ledger.owned.map(([, bundle]) => bundle);
  const paths = claims.flatMap(({ folders, files }) => [...folders.keys(), ...files.keys()]);
  const edited = claims.flatMap(({ entries }) => entries.map(({ file }) => file));
  const straysFor = (candidates: readonly Profile[]): string[] => {
    const { folders, configs } = placesOf(candidates, workspace, context);
    const parents = new Set(paths.map((path) => dirname(path)));
    for (const parent of parents) if (folders.some((folder) => isInside(folder, parent))) parents.delete(parent);
    return [...paths.filter((path) => parents.has(dirname(path))), ...edited.filter((file) => !configs.includes(file))];
  };
  const details = straysFor(profiles).length > 0 ? straysFor([...profiles, ...BUILT_IN_PROFILES]) : [];
  if (details.length === 0) return;
  throw new SkillociError(
    "invalid-input",
    `A receipt in ${workspace.stateFolder} claims places where skilloci never writes`,
    {
      details,
      hint: `Find out who changed it. Then delete ${join(workspace.stateFolder, "*.json")} and run \`skilloci pull\`.`,
    },
  );
}

function placesOf(
  profiles: readonly Profile[],
  { root }: Workspace,
  context: Context,
): { folders: string[]; configs: string[] } {
  return {
    folders: profiles.flatMap((profile) => [
      ...skillFolders(profile, "project", root, context),
      ...ownFolders(profile, "project", root, context),
    ]),
    configs: [
      attributesFile(root),
      ...profiles.flatMap((profile) => configFiles(profile, "project", root, context).map(({ file }) => file)),
    ],
  };
}
