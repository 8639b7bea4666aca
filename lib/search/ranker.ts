// A catalogue's site runs this in the browser too.
import { countOf, FIELDS, postingsOf, type Searchable, type Segment, segmentOf, slotOf, sumOf } from "./postings.ts";
import { spellingsOf, subjectOf } from "./words.ts";

export interface Match<Item> {
  readonly item: Item;
  readonly score: number;
  /** The words of the item that matched. */
  readonly terms: readonly string[];
}

export interface Indexed<Item> {
  readonly segment: Segment;
  /** By document. One that is undefined is never a match. */
  readonly items: readonly (Item | undefined)[];
}

export interface QueryOptions {
  /** Someone is still typing, so the last word matches by its start however short it is. */
  readonly typing?: boolean;
}

const BOOSTS = [2, 1.5, 1, 1];
/** The parameters of BM25+. */
const [K, B, DELTA] = [1.2, 0.7, 0.5];

export function rankerOf<Item>(
  items: readonly Item[],
  fieldsOf: (item: Item) => Searchable,
): (query: string, options?: QueryOptions) => Match<Item>[] {
  const indexed = [{ segment: segmentOf(items.map(fieldsOf)), items }];
  return (query, options) => matchesIn(indexed, query, options);
}

/** Best first, by BM25 over all the segments together, times the number of the query's words that matched. */
export function matchesIn<Item>(
  indexed: readonly Indexed<Item>[],
  query: string,
  { typing = false }: QueryOptions = {},
): Match<Item>[] {
  const segments = indexed.map(({ segment }) => segment);
  const known = [...new Set(segments.flatMap(({ words }) => words))];
  const total = sumOf(indexed.map(({ items }) => items.length));
  const meanLengths = FIELDS.map(
    (_, field) => sumOf(segments.map(({ lengths }) => sumOf(lengths.filter((_, at) => fieldOf(at) === field)))) / total,
  );
  const found = new Map<Item, { score: number; terms: Set<string>; typed: Set<string> }>();
  const subject = subjectOf(query);
  for (const typed of subject) {
    for (const [word, weight] of spellingsOf(typed, known, typing && typed === subject.at(-1))) {
      const lists = segments.map((segment) => postingsOf(segment, word));
      const rarities = FIELDS.map((_, field) => {
        const having = sumOf(lists.map((list) => list.filter((posting) => fieldOf(slotOf(posting)) === field).length));
        return Math.log(1 + (total - having + 0.5) / (having + 0.5));
      });
      for (const [position, { segment, items }] of indexed.entries()) {
        for (const posting of lists[position] ?? []) {
          const [slot, count] = [slotOf(posting), countOf(posting)];
          const [item, field] = [items[Math.floor(slot / FIELDS.length)], fieldOf(slot)];
          if (item === undefined) continue;
          const length = (segment.lengths[slot] ?? 0) / (meanLengths[field] ?? 1);
          const frequency = DELTA + (count * (K + 1)) / (count + K * (1 - B + B * length));
          const match = found.get(item) ?? { score: 0, terms: new Set(), typed: new Set() };
          found.set(item, match);
          match.score += weight * (BOOSTS[field] ?? 1) * (rarities[field] ?? 0) * frequency;
          match.terms.add(word);
          match.typed.add(typed);
        }
      }
    }
  }
  return Array.from(found, ([item, { score, terms, typed }]) => {
    return { item, score: Number((score * typed.size).toFixed(3)), terms: [...terms] };
  }).sort((a, b) => b.score - a.score);
}

function fieldOf(slot: number): number {
  return slot % FIELDS.length;
}
