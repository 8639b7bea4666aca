import type { Content } from "../bundle/content.ts";
import type { BundleIndex } from "../bundle/model.ts";
import { findFile } from "../bundle/paths.ts";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { sha256 } from "../support/digest.ts";
import { removeTree } from "../support/files.ts";
import { compareText } from "../support/json.ts";
import { type Chunk, type ChunkSource, chunksOfFile } from "./chunks.ts";
import { indexPath, type KeptIndex, type KeptSection, readIndex, writeIndex } from "./kept.ts";
import { type Indexed, matchesIn } from "./ranker.ts";
import { wordsOf } from "./words.ts";

export interface SearchHit extends Chunk {
  /** Higher is better. Comparable only within one search. */
  readonly score: number;
  /** The line of the text that matches best. */
  readonly excerpt: string;
}

/** A verified bundle. Its `index` is cut to the skills that are searched. */
export interface SearchedBundle extends ChunkSource {
  /** Its index is kept under this. */
  readonly id: string;
  readonly whole: BundleIndex;
  readonly content: Content;
}

interface FoundSection {
  readonly bundle: SearchedBundle;
  readonly kept: KeptIndex;
  readonly section: KeptSection;
}

const EXCERPT_CHARACTERS = 160;

/** Best first. A bundle is indexed at its first search, and again if its index no longer holds the signed text. */
export async function rank(
  bundles: readonly SearchedBundle[],
  query: string,
  limit: number,
  context: Context,
): Promise<SearchHit[]> {
  const attempt = async (): Promise<SearchHit[] | undefined> => {
    const indexed: Indexed<FoundSection>[] = [];
    for (const bundle of bundles) indexed.push(...(await indexOf(bundle, context)));
    const hits = matchesIn(indexed, query)
      .sort((a, b) => b.score - a.score || compareSections(a.item.section, b.item.section))
      .slice(0, limit)
      .map(({ item, score, terms }) => {
        const chunk = signedChunk(item);
        return chunk && { ...chunk, score, excerpt: excerptOf(chunk.text, terms) };
      });
    return hits.every((hit) => hit !== undefined) ? hits : undefined;
  };
  const hits = await attempt();
  if (hits) return hits;
  for (const { id } of bundles) removeTree(indexPath(id, context));
  return (await attempt()) ?? refuseCache(context);
}

async function indexOf(bundle: SearchedBundle, context: Context): Promise<Indexed<FoundSection>[]> {
  const path = indexPath(bundle.id, context);
  const kept =
    readIndex(path) ??
    (await writeIndex(path, bundle.whole, bundle.content).then(() => readIndex(path))) ??
    refuseCache(context);
  const chosen = new Set(bundle.index.components.skills.map(({ name }) => name));
  return kept.segments.map(({ segment, sections }) => ({
    segment,
    items: sections.map((section) => (chosen.has(section.skill) ? { bundle, kept, section } : undefined)),
  }));
}

/** The cache is not trusted, so a text is shown only if it has the signed hash. */
function signedChunk({ bundle, kept, section }: FoundSection): Chunk | undefined {
  const file = findFile(bundle.index.files, section.path);
  const skill = bundle.index.components.skills.find(({ name }) => name === section.skill);
  if (!file || !skill) return undefined;
  const bytes = kept.read(section.offset, file.size);
  return sha256(bytes) === file.sha256 ? chunksOfFile(bundle, skill, file.path, bytes)[section.position] : undefined;
}

function compareSections(a: KeptSection, b: KeptSection): number {
  return compareText(a.path, b.path) || a.position - b.position;
}

function refuseCache({ dirs }: Context): never {
  throw new SkillociError("file-system", `The search index in ${dirs.cache} does not read back as it was written`, {
    hint: "Check that disk, or set SKILLOCI_CACHE to another folder.",
  });
}

function excerptOf(text: string, terms: readonly string[]): string {
  const lines = text.split("\n").filter((line) => wordsOf(line).length > 0 && !/^(#+ |name: )/.test(line));
  const weigh = (line: string): number => new Set(wordsOf(line).filter((word) => terms.includes(word))).size;
  const [best] = lines.map((line) => ({ line, weight: weigh(line) })).sort((a, b) => b.weight - a.weight);
  const characters = [...(best?.line.trim() ?? "")];
  return characters.slice(0, EXCERPT_CHARACTERS).join("") + (characters.length > EXCERPT_CHARACTERS ? "..." : "");
}
