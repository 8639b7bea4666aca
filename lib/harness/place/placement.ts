import { existsSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { parse } from "jsonc-parser";
import type { DesiredEntry, DesiredFile, DesiredFolder, FileContent } from "../../install/desired.ts";
import { sha256 } from "../../support/digest.ts";
import { readIfPresent, textOf } from "../../support/files.ts";
import { isRecord } from "../../support/values.ts";
import type { Adapter, AdapterFile, AdapterIndex } from "../adapter/format.ts";
import { channelFiles, channelOf, formatOf, locate, rulesOf, type Site } from "../locations.ts";
import type { Component, ConfigFile, Place } from "../profile.ts";
import { type ChosenFile, chooseFile, presentAt, type UsedPaths } from "./config-choice.ts";
import type { PluginSite } from "./plugin/site.ts";

/** One part of an adapter, given its place on this machine. */
export interface Placed {
  readonly component: Component;
  /** Set for a text that is always in context, where a component has several. */
  readonly item?: string;
  /** The folder or config file to show the user. */
  readonly where: string;
  readonly folder?: DesiredFolder;
  readonly file?: DesiredFile;
  readonly entry?: DesiredEntry;
  readonly warning?: string;
}

export interface Installation extends Site {
  /** The install name. */
  readonly name: string;
  readonly adapter: Adapter;
  readonly index: AdapterIndex;
  readonly occupancy: UsedPaths;
  /** Positions, among the whole bundle's hooks, of those that the team left out. */
  readonly excludedHooks: readonly number[];
  /** Whether the result is committed, so that it has to be the same on every machine. */
  readonly vendored: boolean;
  /** The variables that tell a hook's process that a neighbour with its own entries started it. */
  readonly guests: readonly string[];
  /** The folder for commands that are delivered as skills. */
  readonly commandSkills: string | undefined;
  /** Set where the bundle is installed as a plugin. */
  readonly plugin?: PluginSite;
}

export function contentOf(bytes: Buffer): FileContent {
  return { size: bytes.length, sha256: sha256(bytes), from: bytes };
}

/** Nothing, where the profile has no such slot. */
export function placeFile({ component, item, slot, name }: AdapterFile, bytes: Buffer, site: Installation): Placed[] {
  const { hooks, commands, agents, workflows, outputStyles } = site.profile;
  const router = channelOf(site.profile, component);
  const flatName = `${site.name}-${name.replaceAll("/", "-")}`;

  if (slot === "block") {
    const config = router?.channel === "block" && chooseFile(router.files, site, site.occupancy);
    if (!config) return [];
    const text = textOf(bytes) + (item === undefined ? "" : pointerToHidden(config, site));
    const entry = { file: config.file, format: "markdown", id: flatName, text } as const;
    return [{ component, item, where: config.file, entry, warning: hidingWarning(config, site) }];
  }

  const byName: Partial<Record<AdapterFile["slot"], { folder: Place }>> = {
    commands,
    agents,
    workflows,
    "output-styles": outputStyles,
  };
  const byInstall: Partial<Record<AdapterFile["slot"], object>> = {
    rules: component === "rules" ? rulesOf(site.profile) : router,
    "router-plugin": router,
    "hook-plugin": hooks,
  };
  const owner = byName[slot] ?? byInstall[slot];
  const folder = owner && "folder" in owner && locate(owner.folder as Place, site);
  if (!folder) return [];
  if (byName[slot]) return [{ component, where: folder, file: { path: join(folder, name), ...contentOf(bytes) } }];
  const path = join(folder, flatName);
  const entry = slot === "rules" && owner === router ? listing(path, channelFiles(router), site) : undefined;
  return [
    { component, item, where: component === "rules" ? folder : path, file: { path, ...contentOf(bytes) }, entry },
  ];
}

export function hidingWarning({ file, hides = [] }: ChosenFile, site: Site): string | undefined {
  const hidden = existsSync(file) ? [] : hides.flatMap((place) => presentAt(place, site) ?? []);
  if (hidden.length === 0) return undefined;
  return `some harnesses stop reading ${hidden.join(" and ")} once ${file} is there: copy over what they need`;
}

/** A file that holds only our blocks would otherwise take the place of the project's own instructions. */
function pointerToHidden({ file, hides = [] }: ChosenFile, site: Site): string {
  const hidden = hides.flatMap((place) => presentAt(place, site) ?? []);
  if (hidden.length === 0) return "";
  const text = textOf(readIfPresent(file) ?? Buffer.alloc(0));
  if (text.replace(/<!-- skilloci:begin [\s\S]*?skilloci:end \S+ -->/g, "").trim()) return "";
  const names = hidden.map((path) => relative(site.project, path).split(sep).join("/"));
  return `\nThis project's own instructions are in ${names.join(" and ")}. Read them too.\n`;
}

function listing(path: string, lists: readonly ConfigFile[], site: Installation): DesiredEntry | undefined {
  const config = chooseFile(lists, site, site.occupancy);
  const value = (site.scope === "project" ? relative(site.project, path) : path).split(sep).join("/");
  return config && { ...inFile(config), kind: "item", at: config.at ?? [], value };
}

/** Whether the user's setting is a single value, where our entry needs a table. */
export function isSetWhole({ file, at = [] }: ChosenFile): boolean {
  let value: unknown = formatOf(file) === "json" ? parse(textOf(readIfPresent(file) ?? Buffer.alloc(0))) : undefined;
  for (const key of at) value = isRecord(value) ? value[key] : value;
  return typeof value === "string" || typeof value === "boolean";
}

export function inFile({ file, needs }: ChosenFile): {
  file: string;
  format: "json" | "toml";
  needs?: ChosenFile["needs"];
} {
  return { file, format: formatOf(file) === "toml" ? "toml" : "json", ...(needs && { needs }) };
}
