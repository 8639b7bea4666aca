import { posix } from "node:path";
import type { BundleIndex, ExtraKind, Sourced } from "./model.ts";

/** A part that a text can call by name. */
export interface NamedPart {
  readonly bundle: BundleIndex;
  readonly kind: "skills" | "commands" | "agents" | ExtraKind;
  readonly name: string;
}

/** A `plugin:name` in a text. */
export interface NameMention {
  readonly start: number;
  readonly end: number;
  /** What has that name: a skill first, then a subagent, then a command. Empty if nothing has. */
  readonly parts: readonly NamedPart[];
}

const QUALIFIED = /(?<![\w@.:-]|[\w.]\/)([A-Za-z0-9][\w.-]*)::?([A-Za-z][\w.-]*(?::[\w.-]+)*)(?<![.-])/g;

export function pluginNameOf(bundle: BundleIndex, { origin }: Sourced): string {
  return (origin && bundle.origins?.[origin]?.name) || (bundle.components.namespace ?? bundle.name);
}

export function namedParts(bundle: BundleIndex): (NamedPart & Sourced & { readonly path: string })[] {
  const { components } = bundle;
  return [
    ...(["skills", "agents", "commands"] as const).flatMap((kind) =>
      components[kind].map(({ name, path, origin }) => ({ bundle, kind, name, path, origin })),
    ),
    ...(components.extras ?? []).map((extra) => ({ ...extra, bundle })),
  ];
}

/** A server's name as Claude Code spells it in the names of its tools. */
export function spelledInTools(written: string): string {
  return written.replace(/[^\w-]/g, "_");
}

/** For each server that is named otherwise as a part, its spelling in the native names of its tools. */
export function serverSpellings({ components: { plugin } }: BundleIndex): Record<string, string> {
  return Object.fromEntries(
    Object.entries(plugin?.servers ?? {}).map(([name, written]) => [name, spelledInTools(written)]),
  );
}

/** The subagent that the plugin's settings put in charge of the main conversation, if it is among the parts. */
export function leadAgentOf(bundle: BundleIndex): NamedPart | undefined {
  const written = bundle.components.plugin?.agent?.replace(`${pluginNameOf(bundle, {})}:`, "");
  if (written === undefined) return undefined;
  return namedParts(bundle).find(
    (part) => part.kind === "agents" && !part.origin && spellingsOf(part).map(wordsOf).includes(wordsOf(written)),
  );
}

/** A part's name is the author's without case and spaces, where that could not be a file's. */
function wordsOf(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-");
}

/** The names that Claude Code gives the parts of some plugins. Where two bundles claim one, the first has it. */
export class PluginNames {
  readonly plugins: readonly string[];
  readonly #parts = new Map<string, NamedPart[]>();

  constructor(bundles: readonly BundleIndex[]) {
    const plugins = new Set<string>();
    const parts = bundles.flatMap(namedParts).filter(({ kind }) => kind !== "rules");
    for (const part of parts) {
      // A composed bundle's own texts may call any of its parts by the bundle's name.
      for (const plugin of new Set([pluginNameOf(part.bundle, part), pluginNameOf(part.bundle, {})])) {
        plugins.add(plugin);
        for (const key of spellingsOf(part).map((name) => `${plugin}:${name}`)) {
          const known = this.#parts.get(key) ?? [];
          // A part's own name comes before the name of another's file.
          this.#parts.set(key, key.endsWith(`:${part.name}`) || known.length === 0 ? [...known, part] : known);
        }
      }
    }
    // A part that replaces one from a source can also be called by that source's plugin name.
    for (const part of parts) {
      for (const { name: plugin } of Object.values(part.bundle.origins ?? {})) {
        const key = `${plugin}:${part.name}`;
        plugins.add(plugin);
        if (!this.#parts.has(key)) this.#parts.set(key, [part]);
      }
    }
    this.plugins = [...plugins];
  }

  /** Each `plugin:name`, with the part that has it first. */
  firstParts(): Map<string, NamedPart> {
    return new Map([...this.#parts].flatMap(([name, [part]]) => (part ? [[name, part]] : [])));
  }

  mentionsIn(text: string): NameMention[] {
    if (!this.plugins.some((plugin) => text.includes(`${plugin}:`))) return [];
    return [...text.matchAll(QUALIFIED)]
      .filter(([, plugin = ""]) => this.plugins.includes(plugin))
      .map(({ 0: whole, 1: plugin, 2: name, index }) => ({
        start: index,
        end: index + whole.length,
        parts: this.#parts.get(`${plugin}:${name}`) ?? [],
      }));
  }
}

/** Claude Code names a plugin's skill by its folder, and puts subfolders into the name of a command or subagent. */
function spellingsOf({ kind, name, path }: NamedPart & { readonly path: string }): string[] {
  const file = kind === "skills" ? posix.basename(path) : posix.parse(path).name;
  const folders = kind === "agents" ? /(?:^|\/)agents\/(.+\/)/.exec(path)?.[1] : undefined;
  const names = name.includes("/") ? [name] : [name, file, ...(folders ? [folders + name, folders + file] : [])];
  return [...new Set(names.map((one) => one.replaceAll("/", ":")))];
}
