// The harness keeps one folder for each marketplace name, for all of a user's projects.
import { dirname, normalize } from "node:path";
import type { Desired, DesiredEntry } from "../../../install/desired.ts";
import { listHookRecords } from "../../../store/hooks.ts";
import { listProjects } from "../../../store/projects.ts";
import { sha256 } from "../../../support/digest.ts";
import { isInside, realPathOf } from "../../../support/files.ts";
import { type Site, TREES } from "../../locations.ts";
import type { PluginDialect } from "../../plugin-dialect.ts";

export const MARKETPLACES = "extraKnownMarketplaces";
const OUR_PLUGIN = /@(skilloci-[a-f0-9]{12})$/;

export interface Marketplace {
  readonly name: string;
  /** The checkout has another path on some machine, so each user's own settings say where the marketplace is. */
  readonly isShared: boolean;
}

/** Of a plugin's `NAME@MARKETPLACE`, if we made that marketplace. */
export function ourMarketplaceIn(id: string): string | undefined {
  return OUR_PLUGIN.exec(id)?.[1];
}

/** The same for every home, since a project's settings name it too. */
export function globalMarketplace(install: string): Marketplace {
  return { name: nameAt("~", install), isShared: false };
}

/** A checkout keeps the name that it got on another machine. `owned` are our entries in the project's settings. */
export function projectMarketplace(
  install: string,
  plugin: string,
  owned: readonly DesiredEntry[],
  site: Site,
): Marketplace {
  const own = nameAt(realPathOf(site.project), install);
  const enabled = enabledMarketplaces(owned, plugin);
  if (enabled.includes(own)) {
    return {
      name: own,
      isShared: !owned.some((entry) => "at" in entry && entry.at.join() === `${MARKETPLACES},${own}`),
    };
  }
  const foreign = enabled.find((name) => !isTaken(name, site));
  return { name: foreign ?? own, isShared: foreign !== undefined };
}

/** Undefined where the bundle is not installed as a plugin. */
export function marketplaceOf(
  { entries, folders }: Desired,
  dialect: PluginDialect,
): { name: string; folder: string } | undefined {
  const [name] = enabledMarketplaces(entries);
  const root = folders.find(
    ({ path, files }) => files.has(dialect.marketplace) && dirname(path).endsWith(normalize(TREES)),
  );
  return name && root ? { name, folder: root.path } : undefined;
}

/** Those of ours from which the entries switch on this plugin, or any. */
function enabledMarketplaces(entries: readonly DesiredEntry[], plugin?: string): string[] {
  return entries.flatMap((entry) => {
    const [table, id = ""] = "at" in entry && entry.value === true ? entry.at : [];
    return (table === "enabledPlugins" && (!plugin || id.startsWith(`${plugin}@`)) && ourMarketplaceIn(id)) || [];
  });
}

/** By another install of this user, as the original of a project that was copied or moved. */
function isTaken(name: string, { project, context }: Site): boolean {
  const listed = listHookRecords(context).flatMap(({ bundles }) =>
    bundles.flatMap(({ marketplaces = [] }) => marketplaces),
  );
  return (
    listed.some((one) => one.name === name && !isInside(project, one.folder)) ||
    listProjects(context).some(({ folder, bundles }) =>
      [...bundles.keys()].some((install) => [nameAt(folder, install), nameAt("~", install)].includes(name)),
    )
  );
}

function nameAt(project: string, install: string): string {
  return `skilloci-${sha256(`${project}\0${install}`).slice(0, 12)}`;
}
