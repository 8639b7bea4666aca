import { join, posix, resolve } from "node:path";
import type { BundleIndex } from "../../bundle/model.ts";
import { type NamedPart, PluginNames } from "../../bundle/plugin-names.ts";
import type { DesiredFolder, FileContent } from "../../install/desired.ts";
import type { SettingState } from "../../settings/resolve.ts";
import { sharedStates } from "../../settings/texts.ts";
import { dataFolder } from "../../store/runtime.ts";
import type { AdapterFile } from "../adapter/format.ts";
import { inOrderOfName, type Neighbour, NOUNS, type Renamed, settleClashes } from "../place/clashes.ts";
import { contentOf, type Installation } from "../place/placement.ts";
import { isPluginFor } from "../plugin-dialect.ts";
import type { Profile } from "../profile.ts";
import { type Anchor, anchorOf, isInert, type TextLocation, withSlashes } from "./anchor.ts";
import { SKILL_VARIABLE } from "./place-edits.ts";
import { type RewriteContext, rewriteFile, type TextFile } from "./rewrite.ts";
import { treeFiles, treeFolder } from "./tree.ts";

export interface BundleToRewrite {
  /** The install name. */
  readonly name: string;
  /** Names its data folder. Absent where nothing is installed. */
  readonly key?: string;
  readonly bundle: BundleIndex;
  /** The other bundles of the lockfile, which may have parts of the same names. This one may be among them. */
  readonly neighbours?: readonly Neighbour[];
  /** The working tree of a linked bundle. */
  readonly linkedRoot?: string;
  /** This user's values. */
  readonly settings?: readonly SettingState[];
}

/** Who reads a text, and where. */
export interface TextDestination {
  /** The first of them gives the names. */
  readonly sites: readonly [Installation, ...Installation[]];
  /** The folder that holds their skills. */
  readonly skills: string | undefined;
  readonly own?: TextLocation["own"];
  readonly keepsNames?: boolean;
}

/** Rewrites one bundle's texts for one install, and learns which of its plugin roots they need. */
export class Rewriter {
  readonly #input: BundleToRewrite;
  readonly #bundles: readonly Neighbour[];
  readonly #clashes = new Map<Profile, readonly Renamed[]>();
  readonly #usedOrigins = new Set<string | undefined>();
  #names: PluginNames | undefined;

  constructor(input: BundleToRewrite) {
    const { name, neighbours = [], linkedRoot } = input;
    const others = neighbours.filter((other) => other.name !== name);
    this.#input = input;
    // A link installs only itself, so it cannot rename another bundle's parts.
    this.#bundles = linkedRoot ? [...inOrderOfName(others), input] : inOrderOfName([...others, input]);
  }

  /** The parts of this bundle that the harness gets under another name. */
  renamed(profile: Profile): Renamed[] {
    return this.#clashesIn(profile).filter(({ bundle }) => bundle === this.#input.bundle);
  }

  /** The name of a skill's folder, which all its readers share. */
  skillName(name: string, { sites }: Pick<TextDestination, "sites">): string {
    const clashes = sites.flatMap(({ profile }) => this.renamed(profile));
    return (clashes.find((part) => part.kind === "skills" && part.name === name)?.prefix ?? "") + name;
  }

  #clashesIn(profile: Profile): readonly Renamed[] {
    const clashes = this.#clashes.get(profile) ?? settleClashes(this.#bundles, profile);
    this.#clashes.set(profile, clashes);
    return clashes;
  }

  rewrite(bytes: Buffer, name: string, subject: Omit<TextFile, "bundle">, readers: TextDestination): Buffer {
    return rewriteFile(bytes, name, { ...subject, bundle: this.#input.bundle }, this.#rewriteContext(readers));
  }

  /** A file of the inventory, rewritten if the adapter lists it and something in it has to change. */
  content(file: FileContent, subject: Omit<TextFile, "bundle">, readers: TextDestination): FileContent {
    const [{ adapter, index }] = readers.sites;
    const bytes = index.texts.has(subject.path) ? adapter.text?.(subject.path) : undefined;
    const rewritten = bytes && this.rewrite(bytes, subject.path, subject, readers);
    return !rewritten || rewritten === bytes ? file : { ...file, ...contentOf(rewritten) };
  }

  root(origin: string | undefined, viewpoint: TextLocation): Anchor {
    this.#usedOrigins.add(origin);
    return anchorOf(this.#rootFolder(origin, viewpoint.project), viewpoint);
  }

  /** The folders that the texts so far name as a plugin root, or that hold one. */
  usedFolders(project: string): string[] {
    const tree = treeFolder(project, this.#input.name);
    return [...new Set([...this.#usedOrigins].map((origin) => this.#inPlace(origin) ?? tree))];
  }

  /** The copy of the plugin's tree, if any text so far needs one. */
  tree(readers: TextDestination): DesiredFolder | undefined {
    const { bundle, name } = this.#input;
    const files = new Map<string, FileContent>();
    for (const origin of this.#usedOrigins) {
      for (const { path, ...file } of this.#inPlace(origin) ? [] : treeFiles(bundle, origin)) {
        files.set(path, this.content({ ...file, from: path }, { path }, readers));
      }
    }
    return files.size > 0 ? { path: treeFolder(readers.sites[0].project, name), files } : undefined;
  }

  /** A working tree serves as the plugin root, unless a workflow is run from it, whose names have to change. */
  #inPlace(origin: string | undefined): string | undefined {
    const { linkedRoot, bundle } = this.#input;
    return origin || bundle.components.extras?.some(({ kind }) => kind === "workflows") ? undefined : linkedRoot;
  }

  #rootFolder(origin: string | undefined, project: string): string {
    return this.#inPlace(origin) ?? join(treeFolder(project, this.#input.name), origin ?? "");
  }

  #rewriteContext({ sites, skills, own, keepsNames }: TextDestination): RewriteContext {
    const [site] = sites;
    const { bundle, settings = [] } = this.#input;
    const viewpoint = { ...site, own };
    const data = dataFolder(site.context, this.#input.key ?? bundle.name);
    this.#names ??= new PluginNames([
      bundle,
      ...this.#bundles.map((one) => one.bundle).filter((one) => one !== bundle),
    ]);
    return {
      names: this.#names,
      nameOf: (part) => this.nameOf(part, site),
      keepsNames,
      isInPlugin: site.plugin && !this.#inPlace(undefined),
      needsQuotes: site.plugin && (!isInert(site.plugin.folder) || site.plugin.folder.includes(" ")),
      renamed: this.renamed(site.profile).filter(
        ({ kind }) => kind === "skills" || kind === "commands" || kind === "agents",
      ),
      toolPrefix: site.plugin ? undefined : "mcp__",
      settings: sites.some(({ vendored }) => vendored) ? sharedStates(settings) : settings,
      rooted: site.index.rooted,
      data: site.vendored || !isInert(data) ? undefined : { text: withSlashes(data) },
      root: (origin) => this.root(origin, viewpoint),
      skill: (name, written) => {
        const folder = skills && join(skills, this.skillName(name, { sites }));
        const named = resolve(
          site.project,
          written.replace(/^(~|\$HOME)(?=\/)/, () => site.context.home),
        );
        const isFromHome = /^[~$]/.test(written);
        const holds =
          written === SKILL_VARIABLE
            ? sites.every(({ profile }) => profile.skillVariable === written)
            : named === folder && (isFromHome || site.scope === "project");
        return folder && !holds ? anchorOf(folder, viewpoint) : undefined;
      },
    };
  }

  /** A sentence for each part that is renamed, in this bundle or because of it. */
  clashWarnings(profile: Profile): string[] {
    const { name: own, bundle } = this.#input;
    return this.#clashesIn(profile)
      .filter((clash) => clash.bundle === bundle || clash.rival === own)
      .map(({ kind, name, install, prefix, rival }) => {
        const installed = prefix + name.replaceAll("/", "-");
        return `${NOUNS[kind]} ${name} of ${install} is installed as ${installed}, since ${rival} has that name`;
      });
  }

  /** What a text has to say for this harness to find the part. */
  nameOf(part: NamedPart, { profile, index }: Installation): string | undefined {
    const { kind, name, bundle } = part;
    if (isPluginFor(bundle, profile)) return undefined;
    const isCalledByFile = bundle === this.#input.bundle && (kind === "commands" || kind === "agents");
    const file = isCalledByFile ? index.files.find((one) => one.component === kind && one.item === name) : undefined;
    const stem = file ? stemOf(file, profile) : name;
    const clash = this.#clashesIn(profile).find(
      (one) => one.bundle === bundle && one.kind === kind && one.name === name,
    );
    return clash ? clash.prefix + stem.replaceAll("/", "-") : stem.replaceAll("/", profile.commands?.separator ?? ":");
  }
}

/** The name by which the harness knows a file of the adapter. */
export function stemOf({ slot, name }: AdapterFile, profile: Profile): string {
  if (slot === "command-skills") return name;
  const suffix = (slot === "commands" || slot === "agents" ? profile[slot]?.suffix : undefined) ?? posix.extname(name);
  return name.slice(0, name.length - suffix.length);
}
