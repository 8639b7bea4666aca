import { join, posix } from "node:path";
import * as v from "valibot";
import type { Bundle, Components } from "../bundle/model.ts";
import { pathInSkill } from "../bundle/paths.ts";
import { NO_PINS, type Pins, pinsSchema } from "../bundle/pins.ts";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { readJsonc } from "../support/documents.ts";
import { readIfPresent } from "../support/files.ts";
import { validate } from "../support/validate.ts";
import { defined } from "../support/values.ts";
import { locatePlugin } from "./dialects/marketplace.ts";
import { type Declaration, foreignParts, readPluginManifest, routerOf } from "./dialects/plugin.ts";
import type { Finding } from "./findings.ts";
import { type Inventory, takeInventory } from "./inventory.ts";
import { type Manifest, readManifest } from "./manifest.ts";
import { checkMentions, mentionsOf } from "./mentions.ts";
import { describeBundle } from "./metadata.ts";
import { type Programs, readPrograms, templatesOf } from "./programs.ts";
import { readPrompts } from "./prompts.ts";
import { selectFiles } from "./selection.ts";
import { checkSettings, settingsOf } from "./settings.ts";
import { findSkillFolders } from "./skill-folders.ts";
import { readSkills, type SourceSkill } from "./skills.ts";
import { isWithin, readTree, type Tree } from "./tree.ts";

export interface SourceOptions {
  /** One plugin of a marketplace. */
  readonly plugin?: string;
  /** Wins over every manifest's. */
  readonly version?: string;
  /** For a source whose manifests give no name. */
  readonly fallbackName?: string;
  /** The files of a fetched commit with their git modes, in place of a listing of the folder. */
  readonly tracked?: ReadonlyMap<string, string>;
  /** Reads as if there were no skilloci.yaml or pins, for a command that is about to replace them. */
  readonly ignore?: "manifest" | "pins";
}

export interface Source extends Pick<Inventory, "peek"> {
  /** Always well formed: what has an error finding may be missing from it, so lint before shipping it. */
  readonly bundle: Bundle;
  /** The plugin root, absolute. */
  readonly root: string;
  readonly signing?: "keyless";
  /** What reading found. `lintSource` adds the rest and applies the allow list. */
  readonly findings: readonly Finding[];
  readonly manifest: Manifest;
  readonly programs: Programs;
  /** The frontmatter of each skill, command and subagent, by its path in the bundle. */
  readonly headers: ReadonlyMap<string, Readonly<Record<string, unknown>>>;
}

const GENERATED_FILE = "skilloci.generated.json";
const PINS_FILE = "skilloci.pins.json";

export async function readSource(folder: string, options: SourceOptions, context: Context): Promise<Source> {
  const findings: Finding[] = [];
  const whole = withoutGenerated(readTree(folder, context, options.tracked));
  const located = locatePlugin(whole, options.plugin, findings);
  const tree = whole.subtree(located.folder);
  const manifest = options.ignore === "manifest" ? {} : readManifest(tree);
  const plugin = declarationsOf(tree, located.entries, options, findings);
  findings.push(...foreignParts(tree, plugin));

  const folders = findSkillFolders(tree, manifest, plugin, findings);
  const skills = readSkills(tree, folders, findings);
  const search = { tree, manifest, plugin, isOneSkill: plugin.length === 0 && folders.chosen[0] === "." };
  const [commands, agents] = [readPrompts("commands", search, findings), readPrompts("agents", search, findings)];
  const programs = readPrograms(tree, manifest, plugin, findings);
  const components: Components = defined({
    skills: skills.map(({ skill }) => skill),
    commands: commands.map(({ prompt }) => prompt),
    agents: agents.map(({ prompt }) => prompt),
    hooks: programs.hooks.map(({ hook }) => hook),
    mcpServers: Object.fromEntries(programs.servers.map(({ name, server }) => [name, server])),
    router: manifest.router ?? routerOf(plugin),
    ...settingsOf(manifest),
  });

  const prompts = [...commands, ...agents];
  const mentions = mentionsOf(programs, tree);
  const taken = new Set(components.skills.map(({ path }) => path));
  const wanted = {
    skills,
    paths: [
      ...prompts.map(({ prompt }) => prompt.path),
      ...Object.values(components.adapters).flatMap(({ files }) => files ?? []),
    ],
    wholeTree: runsOwnCode(programs),
    unwanted: [...folders.chosen, ...folders.others].filter(
      (path) => !taken.has(path) && !mentions.some((mention) => isWithin(path, mention.path)),
    ),
  };
  const packed = selectFiles(tree, wanted, findings);
  findings.push(...checkMentions(mentions, packed, tree));
  checkSettings(components, packed, findings);

  const skillFile = ({ skill }: SourceSkill): string => pathInSkill(skill, "SKILL.md");
  const repairs = new Map(skills.flatMap((entry) => (entry.repaired ? [[skillFile(entry), entry.repaired]] : [])));
  const { peek, ...contents } = takeInventory(packed, repairs);
  const bundle = {
    ...describeBundle(tree, [manifest, ...plugin.map(({ fields }) => fields)], skills, options),
    components,
    pins: options.ignore === "pins" ? NO_PINS : readPins(tree),
    ...contents,
  };
  const headers = new Map([
    ...skills.map((entry) => [skillFile(entry), entry.header] as const),
    ...prompts.map(({ prompt, header }) => [prompt.path, header] as const),
  ]);
  const source = defined({
    bundle,
    root: tree.root,
    signing: manifest.signing,
    findings,
    manifest,
    programs,
    headers,
    peek,
  });
  if (isEmpty(source) && options.ignore !== "manifest") throw nothingToPack(tree, findings);
  return source;
}

/** Nothing to pack, and no error that would explain it. */
export function isEmpty({ headers, programs, findings }: Source): boolean {
  const count = headers.size + programs.hooks.length + programs.servers.length;
  return count === 0 && !findings.some(({ severity }) => severity === "error");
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

function runsOwnCode({ hooks, servers }: Programs): boolean {
  return (
    hooks.some(({ hook }) => !hook.native) ||
    servers.some(({ server }) => templatesOf(server).some((text) => text.includes("${PLUGIN_ROOT}")))
  );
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
