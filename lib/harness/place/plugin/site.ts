import type { BundleIndex } from "../../../bundle/model.ts";
import { pluginNameOf } from "../../../bundle/plugin-names.ts";
import type { DesiredEntry } from "../../../install/desired.ts";
import { realPathOf } from "../../../support/files.ts";
import { isRecord } from "../../../support/values.ts";
import { locate, type Site } from "../../locations.ts";
import { isPluginFor, type PluginDialect } from "../../plugin-dialect.ts";
import { readJsonSettings } from "../../settings-file.ts";
import { treeFolder } from "../../texts/tree.ts";
import { globalMarketplace, type Marketplace, ourMarketplaceIn, projectMarketplace } from "./marketplace.ts";

/** Where a bundle is installed as a plugin. */
export interface PluginSite {
  readonly dialect: PluginDialect;
  /** Goes before the names of its parts. */
  readonly name: string;
  /** The plugin's root, and that of a marketplace which lists nothing else. */
  readonly folder: string;
  readonly marketplace: Marketplace;
  /** The settings file that switches it on. */
  readonly settings: string;
  /** Copies that the user installed with the harness, as `NAME@MARKETPLACE`, and that this install switches off. */
  readonly natives: readonly string[];
  /** Those, and the global install's copy, which the harness would load beside this one. */
  readonly switchedOff: readonly string[];
  /** A native copy that the user switched on in `settings` itself. It runs in place of ours. */
  readonly rival?: string;
}

interface PluginInput {
  /** The install name. */
  readonly name: string;
  readonly bundle: BundleIndex;
  readonly vendored?: readonly string[];
  readonly ownedEntries?: readonly DesiredEntry[];
  readonly takenEntries?: readonly DesiredEntry[];
}

export function pluginSiteOf(input: PluginInput, site: Site): PluginSite | undefined {
  const { bundle, vendored = [], ownedEntries = [], takenEntries = [] } = input;
  const dialect = site.profile.plugins;
  const settings = dialect && isPluginFor(bundle, site.profile) && locate(dialect.settings, site);
  if (!settings) return undefined;
  const name = pluginNameOf(bundle, {});
  const isNative = (id: string): boolean => id.startsWith(`${name}@`) && !ourMarketplaceIn(id);
  const isOurEntry = (id: string): boolean => lists(ownedEntries, settings, id);
  const enabledIn = (file: string | undefined): [id: string, isOn: boolean][] =>
    pluginsIn(file).filter(([id]) => !lists(takenEntries, file, id));
  const chosen = new Map(enabledIn(settings).filter(([id, isOn]) => isNative(id) && (isOn || !isOurEntry(id))));
  const atHome = { ...site, scope: "user", project: site.context.home } as const;
  const inherited = new Map([atHome, site].flatMap((one) => enabledIn(locate(dialect.otherSettings, one))));
  const natives = [...inherited].flatMap(([id, isOn]) => (isOn && isNative(id) && !chosen.has(id) ? [id] : []));
  const isAtHome = site.scope === "user" || realPathOf(site.project) === realPathOf(site.context.home);
  const global = globalMarketplace(input.name);
  const owned = ownedEntries.filter(({ file }) => file === settings);
  return {
    ...{ dialect, name, settings, natives },
    // A vendored copy of the tree is committed, and this folder may not be.
    folder: treeFolder(site.project, vendored.length > 0 ? `${input.name}@plugin` : input.name),
    marketplace: isAtHome ? global : projectMarketplace(input.name, name, owned, site),
    switchedOff: isAtHome ? natives : [...natives, `${name}@${global.name}`],
    rival: [...chosen].find(([, isOn]) => isOn)?.[0],
  };
}

function lists(entries: readonly DesiredEntry[], file: string | undefined, id: string): boolean {
  return entries.some((entry) => entry.file === file && "at" in entry && entry.at.at(-1) === id);
}

function pluginsIn(file: string | undefined): [id: string, isOn: boolean][] {
  const enabled = file && readJsonSettings(file).enabledPlugins;
  return Object.entries(isRecord(enabled) ? enabled : {}).map(([id, value]) => [id, Boolean(value)]);
}
