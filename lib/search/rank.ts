import type { Chunk } from "./chunks.ts";
import { rankerOf, wordsOf } from "./ranker.ts";

export interface SearchHit extends Chunk {
  /** Higher is better. Comparable only within one search. */
  readonly score: number;
  /** The line of the text that matches best. */
  readonly excerpt: string;
}

const EXCERPT_CHARACTERS = 160;

/** Best first. */
export function rank(chunks: readonly Chunk[], query: string, limit: number): SearchHit[] {
  const find = rankerOf(chunks, ({ skill, headings, text, path, startLine }) => {
    const isFrontmatter = startLine === 1 && path.endsWith("SKILL.md");
    return { name: skill, headings: headings.join(" "), summary: isFrontmatter ? text : "", text };
  });
  return find(query)
    .slice(0, limit)
    .map(({ item, score, terms }) => ({ ...item, score, excerpt: excerptOf(item.text, terms) }));
}

function excerptOf(text: string, terms: readonly string[]): string {
  const lines = text.split("\n").filter((line) => wordsOf(line).length > 0 && !/^(#+ |name: )/.test(line));
  const weigh = (line: string): number => new Set(wordsOf(line).filter((word) => terms.includes(word))).size;
  const [best] = lines.map((line) => ({ line, weight: weigh(line) })).sort((a, b) => b.weight - a.weight);
  const characters = [...(best?.line.trim() ?? "")];
  return characters.slice(0, EXCERPT_CHARACTERS).join("") + (characters.length > EXCERPT_CHARACTERS ? "..." : "");
}
