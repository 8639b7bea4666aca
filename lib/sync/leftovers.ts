import type { Context } from "../context.ts";
import { hasCode } from "../errors.ts";
import { BUILT_IN_PROFILES } from "../harness/catalog.ts";
import { formatOf, hookFiles, locate, routerFiles } from "../harness/locations.ts";
import type { Profile } from "../harness/profile.ts";
import type { Boundary } from "../install/boundary.ts";
import { launchIdOf } from "../install/launcher-call.ts";
import type { Search } from "../install/strays.ts";
import type { Artifact } from "../resolve/artifact.ts";
import { readIfPresent } from "../support/files.ts";
import type { DesiredState } from "./compare.ts";

/** In a report, the owner of an entry that no bundle accounts for. */
const NO_BUNDLE = "(no bundle)";

/** Stands for the ids of texts that are known only by making every harness's adapter. */
const ANY_TEXT = "any text";

/** Every hash by which an entry of any harness may name this artifact's code or texts. */
export function launchIdsOf({ codeId, adapters, parseId, index: { components } }: Artifact): string[] {
  const hasTexts = components.router || components.instructions?.length || Object.keys(components.adapters).length > 0;
  // A git source has no signed adapters to list its texts, and a patch may have changed them.
  const areListed = adapters.length > 0 && parseId === undefined;
  return [codeId(), ...adapters.map(({ sha256 }) => sha256), ...(hasTexts && !areListed ? [ANY_TEXT] : [])];
}

/**
 * Where to look for entries that came with a committed config file. One that no locked bundle accounts for goes from
 * any harness's file. One of a bundle being installed goes only where this user installs: a colleague may need the rest.
 */
export async function leftoverSearches(desired: DesiredState, boundary: Boundary, context: Context): Promise<Search[]> {
  const { workspace, profiles, install, remove, lock, state } = desired;
  const others = workspace.scope === "project" ? BUILT_IN_PROFILES.filter((one) => !profiles.includes(one)) : [];
  const places = [
    ...profiles.flatMap((profile) =>
      placesOf(profile, desired, context).map((place) => ({ ...place, isInstalled: true })),
    ),
    ...others.flatMap((profile) =>
      placesOf(profile, desired, context).map((place) => ({ ...place, isInstalled: false })),
    ),
  ].filter(({ file }) => mentionsUs(file, boundary));
  if (places.length === 0) return [];

  const rendered = new Map(
    install.flatMap(({ name, launchIds }) => launchIds?.().map((id) => [id, name] as const) ?? []),
  );
  const untouched = state.ledger.owned.filter(
    ([name]) => !remove.includes(name) && !install.some((bundle) => bundle.name === name),
  );
  const unrendered = [...lock.bundles.keys()].filter((name) => !install.some((bundle) => bundle.name === name));
  const lockedIds = unrendered.length === 0 ? [] : await desired.launchIdsOfLocked?.(unrendered);
  const entries = [
    ...untouched.flatMap(([, claims]) => claims.entries),
    ...install.flatMap((one) => one.desired.entries),
  ];
  const live = new Set([
    ...rendered.keys(),
    ...(lockedIds ?? []),
    ...entries.flatMap((entry) => ("at" in entry && launchIdOf(entry.value)) || []),
  ]);
  const names = [...lock.bundles.keys(), ...untouched.map(([name]) => name), ...install.map(({ name }) => name)];

  return places.map(({ isInstalled, ...place }) => ({
    ...place,
    leftoverOf(id, isText) {
      if (place.format === "markdown") return names.some((name) => id.startsWith(`${name}-`)) ? undefined : NO_BUNDLE;
      if (live.has(id)) return isInstalled ? rendered.get(id) : undefined;
      if (isText && !isInstalled && live.has(ANY_TEXT)) return undefined;
      // Without the ids of every locked bundle, any entry may be wanted.
      return lockedIds && NO_BUNDLE;
    },
  }));
}

function placesOf(profile: Profile, { workspace }: DesiredState, context: Context): Omit<Search, "leftoverOf">[] {
  const site = { profile, scope: workspace.scope, project: workspace.root, context };
  // In the home folder, a project's files are those of the global install.
  if (site.scope === "project" && site.project === context.home) return [];
  return [...hookFiles(profile), ...(profile.mcpServers?.files ?? []), ...routerFiles(profile)].flatMap(
    ({ path, at = [] }) => {
      const file = locate(path, site);
      return file ? [{ file, at, format: formatOf(file) }] : [];
    },
  );
}

function mentionsUs(file: string, boundary: Boundary): boolean {
  try {
    const bytes = readIfPresent(file);
    const isCandidate = bytes?.includes(formatOf(file) === "markdown" ? "skilloci:begin" : "skilloci");
    return Boolean(isCandidate && boundary.follow(file));
  } catch (error) {
    // What we cannot read or may not write holds nothing of ours.
    if (hasCode(error, "conflict", "EISDIR", "EACCES", "ELOOP")) return false;
    throw error;
  }
}
