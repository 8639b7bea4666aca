import { isDeepStrictEqual } from "node:util";
import type { Context } from "../../context.ts";
import type { Desired, DesiredEntry, DesiredFile, DesiredFolder } from "../../install/desired.ts";
import type { HookRoute } from "../../store/hooks.ts";
import { compareText } from "../../support/json.ts";
import { type Adapter, readAdapterIndex } from "../adapter/format.ts";
import { locateAll, movedHomes, type Site, skillFolders } from "../locations.ts";
import type { Component, Profile, Scope } from "../profile.ts";
import { type AdapterOutcome, componentsOf, type HarnessReport, reportOf } from "../report.ts";
import { type BundleToRewrite, Rewriter } from "../texts/rewriter.ts";
import { isWritten, supportOf } from "../tiers.ts";
import { placeAuthorFiles } from "./author-files.ts";
import { placeEntry, unguardedHooks } from "./entry.ts";
import { personalCopies, routeOf } from "./hook-route.ts";
import { type PartPlacing, placePart } from "./part.ts";
import type { Installation } from "./placement.ts";
import { IN_PLUGIN, placePlugin } from "./plugin/place.ts";
import { pluginSiteOf } from "./plugin/site.ts";
import { withPluginTree } from "./plugin/tree.ts";
import { withSharedTexts } from "./shared-texts.ts";
import { commandSkillFolder, coverWithFolders, skillChoices } from "./skill-folders.ts";
import { placeSkills } from "./skills.ts";

export type { HarnessReport };

/** Skills, commands, subagents and servers that the bundle's components do not list are left out. */
export interface RenderInput extends BundleToRewrite {
  readonly harnesses: readonly { readonly profile: Profile; readonly adapter: Adapter }[];
  readonly scope: Scope;
  /** The project's root, or the home folder at user scope. */
  readonly project: string;
  /** Files and folders that the receipt says we own or edited. */
  readonly ownedPaths: ReadonlySet<string>;
  readonly ownedEntries?: readonly DesiredEntry[];
  /** Another installer's entries, which go with this install. */
  readonly takenEntries?: readonly DesiredEntry[];
  /** Positions, among the whole bundle's hooks, of those that the team left out. */
  readonly excludedHooks?: readonly number[];
  /** The harnesses whose files are committed, and so have to be the same on every machine. */
  readonly vendored?: readonly string[];
  /** Harnesses that must not get the bundle, so that its skills avoid their folders where they can. */
  readonly unserved?: readonly Profile[];
  /** Gives only what is committed, without the settings that name folders of this machine. */
  readonly committed?: boolean;
  /** Harnesses that have this bundle at user scope too. It only adds warnings, as project files may be shared. */
  readonly alsoAtUserScope?: readonly string[];
}

export interface Rendered {
  readonly desired: Desired;
  /** The folders under which writes are allowed. */
  readonly roots: string[];
  readonly reports: HarnessReport[];
  readonly routes: HookRoute[];
}

/** What one bundle should have on disk for some harnesses. It reads only which of their config files exist. */
export function render(input: RenderInput, context: Context): Rendered {
  const sites = installations(input, context);
  const choices = sites.map((site) => awayFromUnserved(skillChoices(site, sites), site, input));
  const skillRoots = coverWithFolders(choices);
  const rewriter = new Rewriter(input);
  const folders = placeSkills(input.bundle, skillRoots, sites, rewriter);

  const outcomes = sites.map((site, index): AdapterOutcome => {
    const skills = choices[index]?.find((folder) => skillRoots.includes(folder));
    const { placed, notes } = placeAdapter({ bundle: input.bundle, site, sites, skills, rewriter });
    if (skills) placed.unshift({ component: "skills", where: skills });
    if (isWritten(supportOf(site.profile, "files", site.scope))) {
      placed.push(...placeAuthorFiles(input.bundle, site, () => folders.map(({ path }) => path)));
    }
    if (!input.committed) placed.push(...personalCopies(placed, site));
    const route = routeOf(site);
    if (route?.dispatchIn) placed.push({ component: "hooks", where: route.dispatchIn });
    return { site, placed, notes, route };
  });
  const shared = outcomes.map((outcome) => withSharedTexts(outcome, outcomes));
  const desired = withPluginTree(merge(folders, shared), input, sites, rewriter);
  const moved = input.scope === "user" ? sites.flatMap(movedHomes) : [];
  const reports = shared.map((outcome) => reportOf(outcome, input.bundle, input.alsoAtUserScope ?? []));
  const omitted = (input.bundle.components.omitted ?? []).map((part) => `not in the bundle: ${part}`);
  for (const { warnings } of reports) warnings.push(...omitted);
  for (const [index, { profile }] of sites.entries()) {
    const isNew = (text: string): boolean => !reports.some(({ warnings }) => warnings.includes(text));
    reports[index]?.warnings.push(...rewriter.clashWarnings(profile).filter(isNew));
  }
  return {
    desired,
    roots: [...new Set([input.project, ...moved])],
    reports,
    routes: outcomes.flatMap(({ route }) => route ?? []),
  };
}

function awayFromUnserved(folders: string[], site: Installation, { unserved = [] }: RenderInput): string[] {
  const theirs = unserved.flatMap((profile) => skillFolders(profile, site.scope, site.project, site.context));
  const others = folders.filter((folder) => !theirs.includes(folder));
  return others.length > 0 && !site.vendored ? others : folders;
}

function installations(input: RenderInput, context: Context): Installation[] {
  const { name, scope, project, ownedPaths, excludedHooks = [], vendored = [] } = input;
  const harnesses = input.harnesses.toSorted((a, b) => compareText(a.profile.id, b.profile.id));
  const sites = harnesses.map((harness) => ({
    ...harness,
    index: readAdapterIndex(harness.adapter, harness.profile.id),
    name,
    scope,
    project,
    context,
    excludedHooks,
    vendored: vendored.includes(harness.profile.id),
  }));
  const occupancy = { owned: ownedPaths, coming: new Set(sites.flatMap(onlyServerFile)) };
  return sites.map((site) => {
    const guests = harnesses.flatMap(({ profile }) => {
      const guest = isWritten(supportOf(profile, "hooks", scope)) ? profile.hooks?.guest : undefined;
      return guest?.of.includes(site.profile.id) ? [guest.variable] : [];
    });
    const plugin = pluginSiteOf(input, site);
    const placed = { ...site, occupancy, guests, plugin, commandSkills: commandSkillFolder(site, sites) };
    return plugin?.rival ? { ...placed, excludedHooks: [...excludedHooks, ...unguardedHooks(placed)] } : placed;
  });
}

function onlyServerFile(site: Site): string[] {
  const configs = site.profile.mcpServers?.files.filter(({ replaces }) => !replaces) ?? [];
  const files = locateAll(
    configs.map(({ path }) => path),
    site,
  );
  return files.length === 1 ? files : [];
}

function placeAdapter(placing: PartPlacing): Omit<AdapterOutcome, "site"> {
  const { bundle, site } = placing;
  const { files, entries, notes } = site.index;
  const wanted = componentsOf(bundle, site.profile);
  const applies = ({ component, item, scope = site.scope }: { component: Component; item?: string; scope?: Scope }) => {
    const items = wanted.get(component);
    const listed = items !== undefined && (item === undefined || items.has(item));
    return listed && scope === site.scope && isWritten(supportOf(site.profile, component, scope));
  };
  const isLoose = ({ component }: { component: Component }): boolean => !site.plugin || !IN_PLUGIN.includes(component);
  const chosen = { files: files.filter(applies), entries: entries.filter(applies) };
  return {
    placed: [
      ...chosen.files.filter(isLoose).flatMap((file) => placePart(file, placing)),
      ...chosen.entries.filter(isLoose).flatMap((entry) => placeEntry(entry, site)),
      ...(site.plugin ? placePlugin(site.plugin, chosen, placing) : []),
    ],
    notes: notes.filter(applies),
  };
}

/** Harnesses share files. Where two want different things in one place, the first keeps it and the other is told. */
function merge(skills: readonly DesiredFolder[], outcomes: readonly AdapterOutcome[]): Desired {
  const folders = new Map(skills.map((folder) => [folder.path, folder]));
  const files = new Map<string, DesiredFile>();
  const entries = new Map<string, DesiredEntry>();
  for (const { placed, notes } of outcomes) {
    for (const { component, folder, file, entry } of placed) {
      if (folder && !folders.has(folder.path)) folders.set(folder.path, folder);
      // The author's own file for a harness wins over the one that we generate.
      if (file && (component === "files" || !files.has(file.path))) files.set(file.path, file);
      if (!entry) continue;
      const earlier = entries.get(identityOf(entry));
      if (!earlier) entries.set(identityOf(entry), entry);
      else if ("value" in earlier && "value" in entry && !isDeepStrictEqual(earlier.value, entry.value)) {
        const text = `${entry.at.at(-1)} in ${entry.file} is written for another harness, and may not load here`;
        notes.push({ component, text });
      }
    }
  }
  return { folders: [...folders.values()], files: [...files.values()], entries: [...entries.values()] };
}

function identityOf(entry: DesiredEntry): string {
  if ("id" in entry) return JSON.stringify([entry.file, entry.id]);
  return JSON.stringify([entry.file, entry.at, entry.kind === "item" ? entry.value : null]);
}
