import { LIMITS } from "../bundle/limits.ts";
import type { BundleIndex, FileEntry, Skill } from "../bundle/model.ts";
import { filesUnder, pathInSkill } from "../bundle/paths.ts";
import { skillClosure } from "../bundle/subset.ts";
import { textOf } from "../support/files.ts";
import type { Searchable } from "./postings.ts";
import { sectionsOf } from "./sections.ts";

/** One section of a skill's text, with all that is needed to cite it and to install it. */
export interface Chunk {
  /** `BUNDLE/SKILL/FILE#HEADINGS`. It stays the same in later versions while those names do. */
  readonly id: string;
  /** The name in the lockfile. */
  readonly bundle: string;
  readonly version: string | null;
  /** Of the signed manifest. */
  readonly digest: string;
  readonly skill: string;
  /** In the bundle. */
  readonly path: string;
  /** From 1, both included. */
  readonly startLine: number;
  readonly endLine: number;
  readonly headings: readonly string[];
  /** The skill itself and all that it requires, directly or not. */
  readonly closure: {
    readonly skills: readonly string[];
    readonly mcpServers: readonly string[];
    readonly tools: readonly string[];
  };
  readonly text: string;
}

export interface ChunkSource {
  /** The name in the lockfile. */
  readonly name: string;
  readonly digest: string;
  readonly index: BundleIndex;
}

const PROSE = /\.(md|mdx|markdown)$/i;

export function proseOf({ files }: BundleIndex, skill: Skill): FileEntry[] {
  return filesUnder(files, skill.path).filter(({ path, size }) => PROSE.test(path) && size <= LIMITS.textBytes);
}

export function* chunksOf(source: ChunkSource, read: (path: string) => Buffer): Generator<Chunk> {
  for (const skill of source.index.components.skills)
    for (const { path } of proseOf(source.index, skill)) yield* chunksOfFile(source, skill, path, read(path));
}

export function chunksOfFile({ name, digest, index }: ChunkSource, skill: Skill, path: string, bytes: Buffer): Chunk[] {
  const origin = { bundle: name, version: index.version ?? null, digest, skill: skill.name };
  const closure = skillClosure(index.components, [skill.name]);
  const file = `${name}/${skill.name}/${path.slice(pathInSkill(skill, "").length)}`;
  return sectionsOf(textOf(bytes)).map(({ anchor, startLine, endLine, headings, text }) => {
    return { id: `${file}#${anchor}`, ...origin, path, startLine, endLine, headings, closure, text };
  });
}

export function searchableOf(chunk: Pick<Chunk, "skill" | "headings" | "text" | "path" | "startLine">): Searchable {
  const { skill, headings, text, path, startLine } = chunk;
  const isFrontmatter = startLine === 1 && path.endsWith("SKILL.md");
  return { name: skill, headings: headings.join(" "), summary: isFrontmatter ? text : "", text };
}
