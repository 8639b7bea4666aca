import { dirname } from "node:path";
import { partsOf, selectParts } from "../bundle/parts.ts";
import type { Context } from "../context.ts";
import { readGrants } from "../launch/confine/grants.ts";
import { type ConfinementLevel, confinementLevel } from "../launch/confine/level.ts";
import { disabledIn } from "../project/choices.ts";
import type { Project } from "../project/project.ts";
import type { State } from "../project/workspace.ts";
import { knownDeprecation } from "../resolve/deprecation.ts";
import { forbiddenBundles } from "../resolve/policy/forbidden.ts";
import { verifyLocked } from "../resolve/verified.ts";
import type { Usage } from "../store/projects.ts";
import { unlessEmpty } from "../support/values.ts";
import type { Deprecation } from "../trust/deprecation-model.ts";

export interface BundleStatus {
  readonly name: string;
  /** `behind`: another digest than the locked one is installed. `unlocked`: installed, and gone from the lockfile. */
  readonly state: "installed" | "behind" | "not-installed" | "unlocked" | "linked" | "revoked" | "forbidden";
  readonly repository?: string;
  readonly version?: string;
  readonly digest?: string;
  /** The one on disk, when it is `behind`. */
  readonly installedDigest?: string;
  /** How far its hooks and servers are confined, and those that this user lets run unconfined. Absent if it has none. */
  readonly confinement?: ConfinementLevel & { readonly unconfined?: readonly string[] };
  readonly unsigned: boolean;
  readonly linkedRoot?: string;
  /** The folders and config files that hold its parts. */
  readonly places: readonly string[];
  /** What the lockfile takes of it, each as KIND:NAME. Absent where its signed description is not at hand. */
  readonly parts?: readonly string[];
  /** The parts that the team leaves out. */
  readonly excluded?: readonly string[];
  /** The parts that this user switched off. */
  readonly disabled?: readonly string[];
  /** As last learnt from the registry, by `outdated`, `update` or `pull`. */
  readonly deprecated?: Deprecation;
  /** Why the policy does not allow it, and what to do. */
  readonly objection?: { readonly reason: string; readonly hint: string; readonly isOnDisk: boolean };
}

export async function bundleStatuses({ session, workspace, state }: Omit<Project, "context">): Promise<BundleStatus[]> {
  const forbidden = await forbiddenBundles(session, workspace, state);
  const statuses = recordedBundles(state).map(async (recorded): Promise<BundleStatus> => {
    const bundle = {
      ...recorded,
      confinement: await confinementOf(state.project.bundles.get(recorded.name), session.context),
    };
    const found = forbidden.find(({ name }) => name === bundle.name);
    if (found) {
      const objection = { reason: found.reason, hint: found.hint, isOnDisk: found.installed };
      return { ...bundle, state: found.revoked ? "revoked" : "forbidden", objection };
    }
    const locked = state.lock.bundles.get(bundle.name);
    if (!locked || bundle.linkedRoot) return bundle;
    const parts = await verifyLocked(session, workspace, bundle.name, locked)
      .then(({ artifact }) => partsOf(selectParts(artifact.index, locked)).map(({ id }) => id))
      .catch(() => undefined);
    const disabled = disabledIn(state.choices, bundle.name);
    const deprecated = await knownDeprecation(session, locked);
    return {
      ...bundle,
      deprecated,
      parts,
      excluded: locked.exclude,
      disabled: disabled.length > 0 ? disabled : undefined,
    };
  });
  return Promise.all(statuses);
}

async function confinementOf(usage: Usage | undefined, context: Context): Promise<BundleStatus["confinement"]> {
  if (!usage?.uses.some((path) => path.startsWith("code/"))) return undefined;
  const grants = Object.entries(usage.key ? readGrants(usage.key, context) : {});
  const unconfined = unlessEmpty(grants.flatMap(([part, grant]) => (grant.unconfined ? [part] : [])));
  return { ...(await confinementLevel(context)), unconfined };
}

function recordedBundles({ lock, ledger, project }: State): BundleStatus[] {
  const installed = new Map([...ledger.vendor.bundles, ...ledger.local.bundles]);
  return [...new Set([...lock.bundles.keys(), ...installed.keys()])].sort().map((name) => {
    const [locked, claims] = [lock.bundles.get(name), installed.get(name)];
    const owned = [...(claims?.folders.keys() ?? []), ...(claims?.files.keys() ?? [])].map((path) => dirname(path));
    const places = [...new Set([...owned, ...(claims?.entries ?? []).map(({ file }) => file)])].sort();
    const linkedRoot = claims && project.bundles.get(name)?.linkedRoot;
    if (linkedRoot) return { name, state: "linked", unsigned: true, linkedRoot, places };
    if (!locked) return { name, state: "unlocked", digest: claims?.digest, unsigned: !claims?.signer, places };
    const state = claims ? (claims.digest === locked.digest ? "installed" : "behind") : "not-installed";
    const { repository, version, digest, unsigned = false } = locked;
    const installedDigest = state === "behind" ? claims?.digest : undefined;
    return { name, state, repository, version, digest, installedDigest, unsigned, places };
  });
}
