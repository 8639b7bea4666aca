import { findWorkingTree } from "../../../git/worktree.ts";
import type { DesiredEntry } from "../../../install/desired.ts";
import type { ListedMarketplace } from "../../../store/hooks.ts";
import type { Json } from "../../../support/json.ts";
import { isRecord } from "../../../support/values.ts";
import { locate, type Site } from "../../locations.ts";
import { readJsonSettings } from "../../settings-file.ts";
import { withSlashes } from "../../texts/anchor.ts";
import { accessEntry } from "../../texts/tree.ts";
import type { Installation } from "../placement.ts";
import type { PluginSite } from "./site.ts";

const MARKETPLACES = "extraKnownMarketplaces";

/** Switches the plugin on, and every other copy of it off. */
export function entriesOf(
  { name, folder, marketplace, settings, switchedOff }: PluginSite,
  site: Installation,
): DesiredEntry[] {
  const key = (at: string[], value: Json): DesiredEntry => ({ file: settings, format: "json", kind: "key", at, value });
  return [
    marketplaceEntry({ file: settings, name: marketplace, folder }),
    key(["enabledPlugins", `${name}@${marketplace}`], true),
    ...switchedOff.map((id) => key(["enabledPlugins", id], false)),
    ...[accessEntry(folder, site) ?? []].flat(),
  ];
}

export function marketplaceEntry({ file, name, folder }: Omit<ListedMarketplace, "harness">): DesiredEntry {
  const value = { source: { source: "directory", path: folder } };
  return { file, format: "json", kind: "key", at: [MARKETPLACES, name], value };
}

/** A project that is not trusted cannot add a marketplace, so the user's own settings have to list those in `entries`. */
export function listedMarketplaces(entries: readonly DesiredEntry[], site: Site): ListedMarketplace[] {
  const { profile, scope, project, context } = site;
  const ours = entries.flatMap((entry) => ("at" in entry && entry.at[0] === MARKETPLACES ? [entry] : []));
  if (!profile.plugins || scope === "user" || ours.length === 0) return [];
  const atHome = { ...site, scope: "user", project: context.home } as const;
  const [file, records] = [locate(profile.plugins.settings, atHome), locate(profile.plugins.trustedFolders, atHome)];
  if (!file || !records || isTrusted(project, records)) return [];
  return ours.map(({ at: [, name = ""], value }) => {
    const { source } = value as { source: { path: string } };
    return { harness: profile.id, file, name, folder: source.path };
  });
}

function isTrusted(project: string, records: string): boolean {
  const { projects } = readJsonSettings(records);
  // Trust belongs to the whole repository.
  const record = isRecord(projects) && projects[withSlashes(findWorkingTree(project)?.top ?? project)];
  return isRecord(record) && record.hasTrustDialogAccepted === true;
}
