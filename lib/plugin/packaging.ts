import type { Bundle, GeneratedFile, Metadata } from "../bundle/model.ts";
import { compareText, formatJson } from "../support/json.ts";

// Every packaging builds its files with these.
export { shellWord } from "../support/programs.ts";
export { unlessEmpty } from "../support/values.ts";

/** One harness's own plugin format. */
export interface Packaging {
  readonly id: string;
  /** The file that makes a folder a plugin of this format. */
  readonly manifest: string;
  /** Its other files that a source may keep by hand, and be read from. */
  readonly authored?: readonly string[];
  /** The one field that an author adds to make a manifest of their own serve. */
  readonly field?: string;
  /** The format finds skills only at `skills/<name>`. */
  readonly flatSkills?: true;
  build(draft: Draft): void;
  install(dir: string, name: string): string[];
}

/** Holds what the manifests point to, out of the way of the folders that harnesses read unasked. */
export const SUPPORT = ".native";

/** Several formats demand a version. */
export const NO_VERSION = "0.0.0";

/** Collects the files of a plugin while it is generated. */
export class Draft {
  readonly bundle: Bundle;
  /** False when the folder serves every format at once. */
  readonly alone: boolean;
  /** The folder is the source itself, so no file of the content may be replaced. */
  readonly inPlace: boolean;
  /** Manifests that the source keeps by hand, so that ours will not be written. */
  readonly kept: readonly string[];
  readonly metadata: Metadata & { readonly version: string; readonly description: string };
  readonly omissions: string[] = [];
  /** Those omissions that are required guards. */
  readonly lostGuards: string[] = [];
  readonly #files = new Map<string, Buffer>();

  constructor(
    bundle: Bundle,
    { alone = false, inPlace = false, kept = [] }: Partial<Pick<Draft, "alone" | "inPlace" | "kept">>,
  ) {
    this.bundle = bundle;
    this.alone = alone;
    this.inPlace = inPlace;
    this.kept = kept;
    const { name, version = NO_VERSION, description, author, homepage, repository, license, keywords } = bundle;
    this.metadata = {
      name: pluginName(name),
      version,
      description: description || name,
      author: { name: author?.name ?? name, email: author?.email, url: author?.url },
      homepage,
      repository,
      license,
      keywords,
    };
  }

  build(packaging: Packaging): this {
    packaging.build(this);
    const own = this.bundle.components.adapters[packaging.id]?.files;
    if (own)
      this.omissions.push(`The files in ${own} are not put in place: a plugin cannot write the harness's folder.`);
    return this;
  }

  /** Returns the path as manifests write it. */
  text(path: string, text: string): string {
    this.#files.set(path, Buffer.from(text));
    return `./${path}`;
  }

  json(path: string, value: unknown): string {
    return this.text(path, formatJson(value));
  }

  omit(what: string, why: string): undefined {
    this.omissions.push(`${what} is left out: ${why}.`);
    return undefined;
  }

  files(): GeneratedFile[] {
    return [...this.#files].map(([path, content]) => ({ path, content })).sort((a, b) => compareText(a.path, b.path));
  }
}

/** The spelling that every format accepts, so that the plugin has one name everywhere. */
export function pluginName(name: string): string {
  return name
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 64)
    .replace(/-$/, "");
}
