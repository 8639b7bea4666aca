import { existsSync } from "node:fs";
import { readIfPresent } from "../../support/files.ts";
import { locate, type Site, templateOf } from "../locations.ts";
import type { ConfigFile, Place } from "../profile.ts";

export interface ChosenFile extends ConfigFile {
  readonly file: string;
}

export interface UsedPaths {
  /** Files and folders that the receipt says we own or edited. */
  readonly owned: ReadonlySet<string>;
  /** Files that another harness of this install is sure to use. */
  readonly coming: ReadonlySet<string>;
}

/** An install that is being placed. */
interface ConfigSite extends Site {
  readonly vendored?: boolean;
}

/** Keeps to the file that is already in use, so that a new one never hides the user's settings. */
export function chooseFile(
  files: readonly ConfigFile[],
  site: ConfigSite,
  { owned, coming }: UsedPaths,
): ChosenFile | undefined {
  const located = files.flatMap((config) => {
    const file = locate(config.path, site);
    return file !== undefined && (!config.ifHolds || holds(file, config.ifHolds)) ? [{ ...config, file }] : [];
  });
  const candidates = located.filter(({ personal, wins }) => !personal && !(wins && site.vendored));
  return (
    located.find(({ personal }) => personal && !site.vendored) ??
    candidates.find(({ path }) => isNamedByVariable(path, site)) ??
    candidates.find(({ file, wins }) => wins && existsSync(file)) ??
    candidates.find(({ file }) => coming.has(file)) ??
    candidates.find(({ file }) => owned.has(file)) ??
    candidates.find(({ file }) => existsSync(file)) ??
    candidates.find(({ ifPresent, replaces }) => !ifPresent && !presentAt(replaces, site))
  );
}

/** The path of a place, if there is something at it. */
export function presentAt(place: Place | undefined, site: Site): string | undefined {
  const path = place && locate(place, site);
  return path && existsSync(path) ? path : undefined;
}

/** The harness reads the file that a variable names, whatever else is there. */
function isNamedByVariable(place: Place, { scope }: Site): boolean {
  return /^\$\{\w+\}$/.test(templateOf(place, scope) ?? "");
}

function holds(file: string, key: string): boolean {
  return readIfPresent(file)?.includes(JSON.stringify(key)) ?? false;
}
