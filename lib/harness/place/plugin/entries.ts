import { findWorkingTree } from "../../../git/worktree.ts";
import type { Desired, DesiredEntry } from "../../../install/desired.ts";
import type { ListedMarketplace } from "../../../store/hooks.ts";
import type { Json } from "../../../support/json.ts";
import { isRecord } from "../../../support/values.ts";
import { locate, type Site } from "../../locations.ts";
import { readJsonSettings } from "../../settings-file.ts";
import { withSlashes } from "../../texts/anchor.ts";
import { accessEntry } from "../../texts/tree.ts";
import type { Installation } from "../placement.ts";
import { MARKETPLACES, marketplaceOf } from "./marketplace.ts";
import type { PluginSite } from "./site.ts";

/** Switches the plugin on, and every other copy of it off. */
export function entriesOf(
  { name, folder, marketplace, settings, switchedOff }: PluginSite,
  site: Installation,
): DesiredEntry[] {
  const key = (at: string[], value: Json): DesiredEntry => ({ file: settings, format: "json", kind: "key", at, value });
  return [
    ...(marketplace.isShared ? [] : [marketplaceEntry({ file: settings, name: marketplace.name, folder })]),
    key(["enabledPlugins", `${name}@${marketplace.name}`], true),
    ...switchedOff.map((id) => key(["enabledPlugins", id], false)),
    ...[accessEntry(folder, site) ?? []].flat(),
  ];
}

export function marketplaceEntry({ file, name, folder }: Omit<ListedMarketplace, "harness">): DesiredEntry {
  const value = { source: { source: "directory", path: folder } };
  return { file, format: "json", kind: "key", at: [MARKETPLACES, name], value };
}

/** The user's own settings list a bundle's marketplace where the project's do not, or are not trusted to. */
export function listedMarketplaces(desired: Desired, site: Site): ListedMarketplace[] {
  const { profile, scope, project, context } = site;
  const { plugins } = profile;
  const marketplace = plugins && marketplaceOf(desired, plugins);
  if (!marketplace || scope === "user") return [];
  const atHome = { ...site, scope: "user", project: context.home } as const;
  const [file, records] = [locate(plugins.settings, atHome), locate(plugins.trustedFolders, atHome)];
  const isInProject = desired.entries.some((entry) => "at" in entry && entry.at[0] === MARKETPLACES);
  if (!file || !records || (isInProject && isTrusted(project, records))) return [];
  return [{ harness: profile.id, file, ...marketplace }];
}

function isTrusted(project: string, records: string): boolean {
  const { projects } = readJsonSettings(records);
  // Trust belongs to the whole repository.
  const record = isRecord(projects) && projects[withSlashes(findWorkingTree(project)?.top ?? project)];
  return isRecord(record) && record.hasTrustDialogAccepted === true;
}
