import { basename, join, posix } from "node:path";
import * as v from "valibot";
import type { Declaration } from "../bundle/hook-dialects/manifest.ts";
import type { Bundle } from "../bundle/model.ts";
import { NO_PINS, type Pins, pinsSchema } from "../bundle/pins.ts";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { readJsonc } from "../support/documents.ts";
import { isWithin, readIfPresent } from "../support/files.ts";
import { validate } from "../support/validate.ts";
import { defined, listOf, unlessEmpty } from "../support/values.ts";
import { checkAccess } from "./access.ts";
import { type FoundComponents, readComponents } from "./components.ts";
import { withoutSources } from "./compose/sources.ts";
import { readDependencies } from "./dependencies.ts";
import { hasPrograms } from "./dialects/claude-plugin.ts";
import { withCommandFiles } from "./dialects/command-files.ts";
import { locatePlugin, type Placement } from "./dialects/marketplace.ts";
import { metadataOf, readPluginManifest } from "./dialects/plugin.ts";
import { attempt, type Finding } from "./findings.ts";
import { type SourceInventory, takeInventory } from "./inventory.ts";
import { MANIFEST_FILE, type Manifest, manifestFileOf, readManifest } from "./manifest.ts";
import { checkMentions, mentionsOf, type ScriptMention } from "./mentions.ts";
import { describeBundle } from "./metadata.ts";
import { refuseNestedBundles } from "./nested.ts";
import { inheritedNotices } from "./notices.ts";
import type { Programs } from "./programs.ts";
import { reachesIntoTree, runsOwnCode } from "./reach.ts";
import { selectFiles } from "./selection.ts";
import { checkSettings } from "./settings.ts";
import { readTree, type Tree } from "./tree.ts";

export interface SourceOptions {
  /** One plugin of a marketplace. */
  readonly plugin?: string;
  /** Wins over every manifest's. */
  readonly version?: string;
  /** For a source whose manifests give no name. */
  readonly fallbackName?: string;
  /** The files of a fetched commit with their git modes, in place of a listing of the folder. */
  readonly tracked?: ReadonlyMap<string, string>;
  /** For a fetched repository, which is read whole so that what lies above the plugin is at hand. */
  readonly placement?: Placement;
  /** Reads as if there were no skilloci.yaml or pins, for a command that is about to replace them. */
  readonly ignore?: "manifest" | "pins";
}

export interface Source extends Pick<SourceInventory, "peek"> {
  /** Always well formed: what has an error finding may be missing from it, so lint before shipping it. */
  readonly bundle: Bundle;
  /** The plugin root, absolute. */
  readonly root: string;
  readonly signing?: "keyless";
  /** What reading found. `lintSource` adds the rest and applies the allow list. */
  readonly findings: readonly Finding[];
  readonly manifest: Manifest;
  readonly programs: Programs;
  /** The paths that its hooks and servers name. */
  readonly mentions: readonly ScriptMention[];
  /** No manifest or lone skill names it, so it has its folder's name. */
  readonly isUnnamed: boolean;
  /** The frontmatter of each skill, command and subagent, by its path in the bundle. */
  readonly headers: ReadonlyMap<string, Readonly<Record<string, unknown>>>;
}

const GENERATED_FILE = "skilloci.generated.json";
const PINS_FILE = "skilloci.pins.json";

export async function readSource(folder: string, options: SourceOptions, context: Context): Promise<Source> {
  const findings: Finding[] = [];
  const whole = withoutGenerated(readTree(folder, context, options.tracked));
  const located = locatePlugin(whole, options.plugin, findings, options.placement);
  const own = whole.subtree(located.folder, inheritedNotices(whole, located.folder));
  const manifest = options.ignore === "manifest" ? {} : readManifest(own);
  const written = withoutSources(own, manifest.sources);
  const { tree, plugin } = withCommandFiles(
    written,
    declarationsOf(written, located.entries, options, findings),
    findings,
  );
  // A fetched repository lies in a folder whose name differs each time.
  const topName = (located.folder === "." && options.fallbackName) || basename(tree.root);
  const found = readComponents(tree, manifest, plugin, topName, findings);
  const { components, programs, skills, files } = found;
  if (!options.tracked && options.ignore !== "manifest" && plugin.length === 0 && !manifestFileOf(own))
    refuseNestedBundles(tree, skills);
  const mentions = mentionsOf(programs, tree);
  const packed = packedFiles(tree, manifest, found, mentions, findings);
  // What a composed bundle's settings name may come from its sources, so they are checked once those are read.
  const isComposed = Boolean(manifest.sources?.length);
  const check = (): void => {
    if (isComposed) return;
    checkSettings(components, packed, findings);
    if (!findings.some(({ severity }) => severity === "error")) checkAccess(components, manifest.access);
  };
  // In a fetched repository, what needs a missing part is left out with it.
  if (options.placement) attempt(findings, MANIFEST_FILE, check);
  else check();

  const repairs = new Map(files.flatMap(({ path, repaired }) => (repaired ? [[path, repaired]] : [])));
  const { peek, ...contents } = takeInventory(packed, repairs);
  const metadata = describeBundle(tree, [manifest, ...plugin.map(({ fields }) => fields)], skills, options);
  const namespace = plugin.map(({ fields }) => metadataOf(fields).name).find(Boolean) ?? metadata.name;
  const dependencies = unlessEmpty(readDependencies(packed, programs, mentions, findings));
  const bundle = {
    ...metadata,
    components: namespace === metadata.name ? components : { ...components, namespace },
    pins: defined({ ...(options.ignore === "pins" ? NO_PINS : readPins(tree)), dependencies }),
    ...contents,
  };
  const headers = new Map(files.flatMap(({ path, header }) => (header ? [[path, header]] : [])));
  const { signing } = manifest;
  const isUnnamed =
    ![manifest, ...plugin.map(({ fields }) => fields)].some(({ name }) => name) && !tree.has("SKILL.md");
  const source = defined({
    bundle,
    root: tree.root,
    signing,
    findings,
    manifest,
    programs,
    mentions,
    isUnnamed,
    headers,
    peek,
  });
  if (isEmpty(source) && options.ignore !== "manifest" && !isComposed) throw nothingToPack(tree, findings);
  return source;
}

/** Nothing to pack, and no error that would explain it. */
export function isEmpty({ bundle, headers, programs, findings }: Source): boolean {
  const { extras = [], languageServers = [], instructions = [] } = bundle.components;
  const themes = bundle.components.plugin?.themes ?? [];
  const count =
    headers.size + [programs.hooks, programs.servers, extras, languageServers, instructions, themes].flat().length;
  return count === 0 && !findings.some(({ severity }) => severity === "error");
}

function packedFiles(
  tree: Tree,
  manifest: Manifest,
  found: FoundComponents,
  mentions: readonly ScriptMention[],
  findings: Finding[],
): Tree {
  const { components, skills, singles } = found;
  const patterns = manifest.files === undefined ? undefined : listOf(manifest.files);
  const isLenient =
    !patterns &&
    !runsOwnCode(components) &&
    (hasPrograms(tree, components.plugin) || reachesIntoTree(tree, components, singles));
  const wanted = {
    skills,
    paths: [
      ...singles,
      ...(components.plugin?.themes ?? []),
      ...Object.values(components.adapters).flatMap(({ files }) => files ?? []),
    ],
    renamed: new Map(found.files.map(({ file, path }) => [file, path])),
    patterns,
    isLenient,
    wholeTree: isLenient || (!patterns && runsOwnCode(components)),
    unwanted: found.otherSkills.filter((path) => !mentions.some((mention) => isWithin(path, mention.path))),
  };
  const packed = selectFiles(tree, wanted, findings);
  findings.push(...checkMentions(mentions, packed, tree));
  return packed;
}

/** What `generate` wrote is output: it neither declares anything nor is packed. */
function withoutGenerated(tree: Tree): Tree {
  const nested = tree.files.map(({ path }) => path).filter((path) => path.endsWith(`/${GENERATED_FILE}`));
  const generated = new Set(
    [GENERATED_FILE, ...nested].flatMap((record) => {
      const bytes = readIfPresent(join(tree.root, record));
      if (!bytes) return [];
      const origin = { what: record, hint: "Restore it from git, or delete it and the files that it listed." };
      const { files } = validate(v.object({ files: v.array(v.string()) }), readJsonc(bytes, record), origin);
      return [record, ...files.map((path) => posix.join(record, "..", path))];
    }),
  );
  return tree.without((path) => generated.has(path));
}

/** In order of precedence. */
function declarationsOf(
  tree: Tree,
  entries: readonly Declaration[],
  options: SourceOptions,
  findings: Finding[],
): Declaration[] {
  const own = readPluginManifest(tree, findings);
  if (!own) return [...entries];
  // Where plugins share a root, its manifest describes at most one of them.
  const [entry] = entries;
  const isAnother = options.plugin !== undefined && entry?.fields.skills && own.fields.name !== options.plugin;
  return isAnother ? [...entries] : [own, ...entries];
}

function readPins(tree: Tree): Pins {
  const bytes = readIfPresent(join(tree.root, PINS_FILE));
  const origin = { what: PINS_FILE, hint: "Restore it from git, or delete it and run `skilloci pin`." };
  return bytes ? validate(pinsSchema, readJsonc(bytes, PINS_FILE), origin) : NO_PINS;
}

function nothingToPack(tree: Tree, findings: readonly Finding[]): SkillociError {
  return new SkillociError("invalid-input", `${tree.root} holds no skill, command, subagent, hook or MCP server`, {
    details: findings.slice(0, 10).map(({ file, message }) => `${file}: ${message}`),
    hint: "Name the folder that holds them, or start one with `skilloci init`.",
  });
}
