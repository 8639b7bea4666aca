import type { Context } from "../../context.ts";
import { SkillociError } from "../../errors.ts";
import type { Checkout } from "../../git/checkout.ts";
import { SUBMODULE } from "../../git/objects.ts";
import { type GitReference, type GitRemote, parseGitReference } from "../../git/reference.ts";
import {
  findPlugin,
  isPluginItself,
  listPlugins,
  type MarketplaceEntry,
  mustChoose,
  remoteOf,
  solePlugin,
} from "../../source/dialects/marketplace.ts";
import { readTree, type Tree } from "../../source/tree.ts";
import { isWithin } from "../../support/files.ts";
import { asText } from "../../support/values.ts";

export interface PluginChoice {
  readonly name: string;
  readonly description?: string;
}

export interface PluginOptions {
  /** One plugin of a marketplace in git. */
  readonly plugin?: string;
  /** Asked when a marketplace has several plugins and none is named. With `canTakeAll`, it may answer with none. */
  readonly choosePlugin?: (plugins: readonly PluginChoice[], canTakeAll: boolean) => Promise<string | undefined>;
  /** Reads a folder whole where it can be, though its marketplace has one plugin. */
  readonly prefersWhole?: boolean;
  /** The skills that are wanted, which may lie beside that plugin. */
  readonly skills?: readonly string[];
}

export function modesOf({ entries }: Checkout): Map<string, string> {
  return new Map(entries.flatMap(({ path, mode, problem }) => (mode === SUBMODULE || problem ? [] : [[path, mode]])));
}

/** The entry to read or, where the folder is read as a whole, the names of those that it has. */
export async function chooseEntry(
  checkout: Checkout,
  path: string | undefined,
  { choosePlugin, prefersWhole, skills = [] }: PluginOptions,
  context: Context,
): Promise<MarketplaceEntry | string[]> {
  requireFolder(checkout, path ?? ".");
  if (!checkout.entries.some((entry) => entry.path.endsWith("marketplace.json"))) return [];
  const tree = treeOf(checkout, path, context);
  const [entries, canTakeAll] = [listPlugins(tree), isPluginItself(tree)];
  const sole = prefersWhole ? undefined : solePlugin(tree);
  const holds = (folder: string, skill: string): boolean =>
    tree.under(folder).some((file) => file.path.endsWith(`/${skill}/SKILL.md`));
  if (sole?.folder && !skills.some((skill) => holds(".", skill) && !holds(sole.folder ?? ".", skill))) return sole;
  if (entries.length > 1 && choosePlugin) {
    const choices = entries.map(({ name, fields }) => ({ name, description: asText(fields.description) }));
    const chosen = await choosePlugin(choices, canTakeAll);
    if (chosen !== undefined) return entryNamed(checkout, path, chosen, context);
  }
  if (canTakeAll) return entries.map(({ name }) => name);
  if (entries[0] && entries.length === 1) return entries[0];
  throw mustChoose(`${checkout.remote.repository} is a marketplace of ${entries.length} plugins`, entries);
}

export function entryNamed(
  checkout: Checkout,
  path: string | undefined,
  plugin: string,
  context: Context,
): MarketplaceEntry {
  const { repository } = checkout.remote;
  const tree = treeOf(checkout, path, context);
  const [entries, entry] = [listPlugins(tree), findPlugin(tree, plugin)];
  if (entry) return entry;
  if (entries.length > 0) throw mustChoose(`${repository} has no plugin named ${plugin}`, entries);
  throw new SkillociError("invalid-input", `${repository} is not a marketplace`, { hint: "Leave out --plugin." });
}

/** Where a plugin lives that the marketplace only lists. */
export function referenceOf(entry: MarketplaceEntry, marketplace: GitRemote): GitReference {
  const { url, path = "", ref = "" } = remoteOf(entry);
  const place = url.replace(/^(?!https:\/\/github\.com\/)(?=\w+:\/\/)/, "git+");
  const { login: _, ...reference } = parseGitReference(`${place}#${ref}:${path}`);
  requireReachable(reference.repository, marketplace);
  return reference;
}

/** What was fetched from elsewhere may not name this machine's repositories. */
export function requireReachable(repository: string, from: GitRemote): void {
  if (!repository.startsWith("git+file:") || from.repository.startsWith("git+file:")) return;
  throw new SkillociError("invalid-input", `${from.repository} names ${repository}, a place on this machine`, {
    hint: "Tell its author.",
  });
}

export function requireFolder({ remote, commit, entries }: Checkout, folder: string): void {
  const submodule = entries.find(({ path, problem }) => problem && isWithin(path, folder));
  if (submodule) {
    throw new SkillociError("unsupported-format", `${submodule.path} ${submodule.problem}`, {
      hint: `Name the submodule's own repository, which .gitmodules of ${remote.repository} gives.`,
    });
  }
  if (entries.some(({ path }) => path !== folder && isWithin(folder, path))) return;
  throw new SkillociError("invalid-input", `${remote.repository} has no folder ${folder} at ${commit.slice(0, 12)}`, {
    hint: "Check the path. To take one plugin of a marketplace by its name, use --plugin.",
  });
}

function treeOf(checkout: Checkout, path: string | undefined, context: Context): Tree {
  return readTree(checkout.folder, context, modesOf(checkout)).subtree(path ?? ".");
}
