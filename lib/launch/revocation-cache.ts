import { basename, join } from "node:path";
import type { Context } from "../context.ts";
import { readStoredBundle, type StoredBundle, storedBundlesOf, storedPins } from "../store/bundles.ts";
import { listProjects } from "../store/projects.ts";
import { listIfPresent, realPathOf, writeAtomically } from "../support/files.ts";
import { loadPolicy } from "../trust/policy/load.ts";
import { stampOf } from "../trust/policy/mark.ts";
import { type Policy, requiresSandbox } from "../trust/policy/policy.ts";
import { LINK_SCHEME } from "../trust/policy/prefix.ts";
import { revokesAnything } from "../trust/policy/revocation.ts";
import { type RevocationCache, revocationCachePath, type VersionStatus } from "./policy.ts";
import { revocationOfStored } from "./stored-revocation.ts";

/** Checks the whole store against the policy as it stands on this disk, and saves the outcome for the next call. */
export async function renewRevocations(
  context: Context,
  earlier: RevocationCache | undefined,
): Promise<RevocationCache> {
  const projectsFolder = join(context.dirs.store, "projects");
  const stamp = stampOf(projectsFolder);
  const { files, problems, mark } = await loadPolicy({ ...context, offline: true, warn() {} });
  const holders = revokesAnything(files) ? versionsById(files, context) : {};
  const cache = {
    mark: { ...mark, files: { ...mark.files, [projectsFolder]: stamp } },
    // A typing mistake in a policy must neither lift a revocation nor stop every guard.
    holders: problems.length > 0 ? { ...earlier?.holders, ...holders } : holders,
    sandboxExempt: exemptFromSandbox(files, context) ?? (problems.length > 0 ? earlier?.sandboxExempt : undefined),
  };
  try {
    writeAtomically(revocationCachePath(context), JSON.stringify(cache));
  } catch {
    // With a read-only home, each call checks again.
  }
  return cache;
}

function exemptFromSandbox(policy: Policy, context: Context): string[] | undefined {
  if (!requiresSandbox(policy)) return undefined;
  const [exempt, bound] = [new Set<string>(), new Set<string>()];
  for (const { uses, repository, linkedRoot } of listProjects(context).flatMap(({ bundles }) => [
    ...bundles.values(),
  ])) {
    const ids = requiresSandbox(policy, linkedRoot ? LINK_SCHEME + linkedRoot : repository) ? bound : exempt;
    for (const path of uses) if (path.startsWith("code/")) ids.add(basename(path));
  }
  return [...exempt].filter((id) => !bound.has(id));
}

function versionsById(policy: Policy, context: Context): RevocationCache["holders"] {
  const holders = new Map<string, VersionStatus[]>();
  const add = (ids: readonly string[], version: VersionStatus): void => {
    for (const id of ids) holders.set(id, [...(holders.get(id) ?? []), version]);
  };
  const refusalOf = (bundle: StoredBundle, uses?: readonly string[]): VersionStatus["refusal"] =>
    revocationOfStored(policy, bundle, uses, context);

  const globalFolder = realPathOf(context.dirs.config);
  const installed = new Set<string>();
  for (const { folder, bundles } of listProjects(context)) {
    for (const [name, { uses, linkedRoot }] of bundles) {
      const stored = linkedRoot ? linkedBundles(uses, context) : storedBundlesOf(uses, context);
      for (const { digest } of stored) installed.add(digest);
      const refusal = stored.map((bundle) => refusalOf({ ...bundle, name }, uses)).find(Boolean);
      const ids = uses.filter((path) => /^(code|blobs)\//.test(path)).map((path) => basename(path));
      add(ids, { folder, global: folder === globalFolder, refusal });
    }
  }
  // An open session, a committed entry or a copied project can still call what no project has installed.
  for (const hash of listIfPresent(join(context.dirs.store, "blobs"))) {
    const bundle = readStoredBundle(hash, context);
    const refusal = bundle && !installed.has(bundle.digest) ? refusalOf(bundle) : undefined;
    if (bundle && refusal) add(bundle.launchIds(), { refusal });
  }
  return Object.fromEntries([...holders].filter(([, all]) => all.some(({ refusal }) => refusal)));
}

/** A working tree has no digest, so only its packages can be revoked. */
function linkedBundles(uses: readonly string[], context: Context): StoredBundle[] {
  const ids = uses.filter((path) => path.startsWith("code/")).map((path) => basename(path));
  return ids.map((id) => ({ digest: "", pins: storedPins(id, context), launchIds: () => [id] }));
}
