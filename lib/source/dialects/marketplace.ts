import { posix } from "node:path";
import { type Declaration, misshapen } from "../../bundle/hook-dialects/manifest.ts";
import { cleanPath } from "../../bundle/paths.ts";
import { SkillociError } from "../../errors.ts";
import { asText, isRecord, listOf } from "../../support/values.ts";
import { type Finding, finding } from "../findings.ts";
import { manifestFileOf } from "../manifest.ts";
import type { Tree } from "../tree.ts";
import { readDeclaration } from "./plugin.ts";

export const MARKETPLACES = [
  ".claude-plugin/marketplace.json",
  ".github/plugin/marketplace.json",
  ".cursor-plugin/marketplace.json",
  ".agents/plugins/marketplace.json",
  "marketplace.json",
];
const OWN_COMPONENTS = /^(skill\.md$|(skills|commands|agents)\/.*\.md$)/i;
const COMPONENT_FIELDS = ["skills", "commands", "agents", "hooks", "mcpServers"];

interface LocatedPlugin {
  /** The plugin root. */
  readonly folder: string;
  /** What the marketplace says of it. */
  readonly entries: readonly Declaration[];
}

export interface MarketplaceEntry extends Declaration {
  readonly name: string;
  /** Absent for a plugin that lives in another repository. */
  readonly folder?: string;
}

/** Where a marketplace says that a plugin lives. */
export interface RemotePlugin {
  /** `owner/repo`, or a URL as git takes it. */
  readonly url: string;
  readonly path?: string;
  readonly ref?: string;
}

/** The plugins of a folder, each once. None if it is no marketplace. */
export function listPlugins(tree: Tree): MarketplaceEntry[] {
  const entries = marketplacesOf(tree).flatMap((one) => entriesOf(one, tree));
  return entries.filter((entry) => entries.find(({ name }) => name === entry.name) === entry);
}

/** Whether a marketplace's folder can be read whole, with no plugin named. */
export function isPluginItself(tree: Tree): boolean {
  const [marketplace] = marketplacesOf(tree);
  return (
    !marketplace ||
    entriesOf(marketplace, tree).some(({ folder }) => folder === ".") ||
    manifestFileOf(tree) !== undefined ||
    tree.files.some(({ path }) => OWN_COMPONENTS.test(path))
  );
}

/** A marketplace's only plugin, where that has a folder of its own. It is what installs, whatever else the top holds. */
export function solePlugin(tree: Tree): MarketplaceEntry | undefined {
  const [only, ...others] = listPlugins(tree);
  const isBelow = only?.folder !== undefined && only.folder !== "." && tree.under(only.folder).length > 0;
  return isBelow && others.length === 0 && manifestFileOf(tree) === undefined ? only : undefined;
}

/** Follows `renames`, which gives a plugin's next name, or null for one that was taken out. */
export function findPlugin(tree: Tree, wanted: string): MarketplaceEntry | undefined {
  const entries = listPlugins(tree);
  const renames = new Map(
    marketplacesOf(tree).flatMap(({ fields }) => Object.entries(isRecord(fields.renames) ? fields.renames : {})),
  );
  const names = new Set([wanted]);
  for (const name of names) {
    const [entry, next] = [entries.find((one) => one.name === name), renames.get(name)];
    if (entry) return entry;
    if (next === null) throw mustChoose(`The plugin ${wanted} was removed from its marketplace`, entries);
    if (typeof next === "string") names.add(next);
  }
  return undefined;
}

/** A plugin that a marketplace gives as a zip. */
export interface PluginArchive {
  readonly url: URL;
  /** The SHA-256 of the zip, in hex. */
  readonly hash?: string;
}

export function archiveOf({ name, file, fields: { source } }: MarketplaceEntry): PluginArchive | undefined {
  if (!isRecord(source) || source.source !== "archive") return undefined;
  const [address = "", hash] = [asText(source.url), asText(source.sha256)?.toLowerCase()];
  if (URL.canParse(address) && (hash ? /^https?:/ : /^https:/).test(address)) return { url: new URL(address), hash };
  throw new SkillociError("invalid-input", `${file} gives the archive of ${name} no HTTPS address`, {
    hint: "Download that plugin yourself, and install its folder with `skilloci link`.",
  });
}

export function remoteOf({ name, file, fields: { source } }: MarketplaceEntry): RemotePlugin {
  const fields = isRecord(source) ? source : { url: source };
  const url = asText(fields.repo) ?? asText(fields.url);
  if (url) return { url, path: asText(fields.path), ref: asText(fields.sha) ?? asText(fields.ref) };
  throw new SkillociError("unsupported-format", `${file} gives the plugin ${name} a source that is not in git`, {
    hint: "Download that plugin yourself, and install its folder with `skilloci link`.",
  });
}

/** Where in a fetched repository to read. */
export interface Placement {
  readonly folder: string;
  /** What a marketplace in another repository says of that folder. */
  readonly entry?: Declaration;
}

/** Finds the plugin to pack in a folder that may be a marketplace. */
export function locatePlugin(
  tree: Tree,
  wanted: string | undefined,
  findings: Finding[],
  placement?: Placement,
): LocatedPlugin {
  const { folder = ".", entry } = placement ?? {};
  if (entry) return { folder, entries: [entry] };
  // For a fetched repository, the lockfile says whether a plugin was taken.
  const name = wanted ?? (placement ? undefined : solePlugin(tree)?.name);
  const located = locateAtTop(tree.subtree(folder), name, findings);
  return { ...located, folder: posix.join(folder, located.folder) };
}

function locateAtTop(tree: Tree, wanted: string | undefined, findings: Finding[]): LocatedPlugin {
  const [marketplace] = marketplacesOf(tree);
  if (!marketplace) {
    if (wanted === undefined) return { folder: ".", entries: [] };
    throw new SkillociError("invalid-input", `${tree.root} is not a marketplace`, { hint: "Leave out --plugin." });
  }
  if (wanted !== undefined) {
    const entry = findPlugin(tree, wanted);
    if (!entry) throw mustChoose(`${marketplace.file} has no plugin named ${wanted}`, listPlugins(tree).filter(isHere));
    return locate(entry, tree);
  }
  const entries = entriesOf(marketplace, tree);
  const atRoot = entries.filter(({ folder }) => folder === ".");
  const [only] = entries;
  if (!isPluginItself(tree)) {
    if (only && entries.length === 1) return locate(only, tree);
    throw mustChoose(`${tree.root} is a marketplace of ${entries.length} plugins`, entries.filter(isHere));
  }
  if (entries.length > atRoot.length) {
    const message = `${entries.length - atRoot.length} of its plugins live in other folders; take one with --plugin`;
    findings.push(finding("left-out", marketplace.file, message));
  }
  return { folder: ".", entries: atRoot.length > 1 ? asOnePlugin(marketplace, atRoot) : atRoot };
}

function marketplacesOf(tree: Tree): Declaration[] {
  return MARKETPLACES.filter((file) => tree.has(file)).map((file) => readDeclaration(tree, file));
}

function entriesOf({ file, fields }: Declaration, tree: Tree): MarketplaceEntry[] {
  const base = (isRecord(fields.metadata) && asText(fields.metadata.pluginRoot)) || ".";
  return listOf(fields.plugins).flatMap((entry) => {
    const name = isRecord(entry) && asText(entry.name);
    // Nobody can ask for it, and the others still install.
    if (!name) return [];
    const { source = "." } = entry;
    const local = isRecord(source) ? (source.source === "local" ? source.path : source.url) : source;
    const isShorthand = isRecord(source) && source.source === "git-subdir";
    if (typeof local !== "string" || isShorthand || /^[\w+.@-]+:/.test(local)) return { file, fields: entry, name };
    const [fromTop, fromBase] = [cleanPath(local), cleanPath(`${base}/${local}`)];
    // Claude Code puts `pluginRoot` only before a bare name. Other harnesses put it before every path.
    const isFromTop = file.startsWith(".claude-plugin/") && /^\.$|\//.test(local);
    const folders = isFromTop ? [fromTop, fromBase] : [fromBase, fromTop];
    const folder = folders.find((path) => tree.under(path).length > 0) ?? folders[0];
    return { file, fields: entry, name, folder };
  });
}

function locate({ name, file, fields, folder }: MarketplaceEntry, tree: Tree): LocatedPlugin {
  if (folder === undefined) {
    throw new SkillociError("invalid-input", `The plugin ${name} lives in another repository`, {
      hint: `Clone the source that ${file} gives for it and name that folder, or name this marketplace by its git reference.`,
    });
  }
  if (tree.under(folder).length === 0) throw misshapen(file, `the folder of ${name}, ${folder}, is not in this source`);
  return { folder, entries: [{ file: posix.relative(`/${folder}`, `/${file}`), fields }] };
}

/** Plugins that share the root are views of one tree, so together they are one bundle with the marketplace's name. */
function asOnePlugin({ file, fields }: Declaration, entries: readonly MarketplaceEntry[]): Declaration[] {
  const { name, owner, metadata } = fields;
  const { version = fields.version, description = fields.description } = isRecord(metadata) ? metadata : {};
  const listsSkills = entries.every((entry) => entry.fields.skills !== undefined);
  const kinds = COMPONENT_FIELDS.filter((kind) => kind !== "skills" || listsSkills);
  return [
    { file, fields: { name, version, description, author: owner } },
    ...entries.map((entry) => ({ file, fields: Object.fromEntries(kinds.map((kind) => [kind, entry.fields[kind]])) })),
  ];
}

function isHere({ folder }: MarketplaceEntry): boolean {
  return folder !== undefined;
}

export function mustChoose(message: string, entries: readonly MarketplaceEntry[]): SkillociError {
  const names = [...new Set(entries.map(({ name }) => name))].sort();
  const example = entries.find(isHere)?.name ?? names[0];
  const rows = Array.from({ length: Math.ceil(names.length / 4) }, (_, row) => names.slice(row * 4, row * 4 + 4));
  return new SkillociError("invalid-input", message, {
    details: rows.map((row) => row.join(", ")),
    hint: example
      ? `Choose one, as in --plugin ${example}`
      : "Clone the plugin's own repository, and name that folder.",
  });
}
