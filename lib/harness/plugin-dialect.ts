import { posix } from "node:path";
import type { BundleIndex } from "../bundle/model.ts";
import { findFile } from "../bundle/paths.ts";
import type { Place, Profile } from "./profile.ts";

/** How a harness loads its own plugins from a folder, in place. Paths are inside the plugin. */
export interface PluginDialect {
  readonly manifest: string;
  readonly marketplace: string;
  readonly servers: string;
  /** What else it would start or obey by itself, as a regular expression over lower-case paths. */
  readonly active: string;
  /** The file in which a plugin is switched on. It names a folder of this machine, so it is never committed. */
  readonly settings: Place;
  /** The other files that may switch one on. `settings` wins over them in a project. */
  readonly otherSettings: Place;
  /** The file that records trusted folders. In any other, only the user's own settings can add a marketplace. */
  readonly trustedFolders: Place;
}

/** Whether the bundle is installed as a plugin of this harness. A composed bundle never is: it has several roots. */
export function isPluginFor(bundle: BundleIndex, profile: Profile): boolean {
  return !bundle.origins && wasPluginFor(bundle, profile);
}

/** Whether the bundle, or one of its sources, was written as this harness's plugin. */
export function wasPluginFor(
  { components, files }: BundleIndex,
  { plugins, packaging }: Profile,
  origin?: string,
): boolean {
  if (!plugins) return false;
  if (!origin && components.plugin) return components.plugin.format === packaging;
  return findFile(files, posix.join(origin ?? ".", plugins.manifest)) !== undefined;
}

/** The profile for committed files, which cannot name the folder of a plugin. */
export function withoutPlugins(profile: Profile): Profile {
  return profile.plugins ? { ...profile, plugins: undefined } : profile;
}
