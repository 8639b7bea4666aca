import MiniSearch from "minisearch";

/** The fields that are searched, weightiest first. */
export interface Searchable {
  readonly name: string;
  readonly headings: string;
  /** Says when to use it, which is what most searches ask. */
  readonly summary: string;
  readonly text: string;
}

export interface Match<Item> {
  readonly item: Item;
  readonly score: number;
  /** The words of the item that matched. */
  readonly terms: readonly string[];
}

/** Chinese and Japanese have no spaces, so each of their characters counts as a word. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu;
/** A question is mostly these, and matching many of them would outweigh matching its subject. */
const FILLER = new Set(
  "a an and are as at be by can do does for from how i in is it me my not of on or that the this to what when why with".split(
    " ",
  ),
);

/**
 * Best first, by BM25. Case and accents are ignored; longer words also match by their start or with a typing mistake.
 * While someone is still `typing`, the last word matches by its start however short it is.
 * A catalogue's site runs this in the browser.
 */
export function rankerOf<Item>(
  items: readonly Item[],
  fieldsOf: (item: Item) => Searchable,
): (query: string, options?: { readonly typing?: boolean }) => Match<Item>[] {
  const index = new MiniSearch({ fields: ["name", "headings", "summary", "text"], tokenize: wordsOf });
  index.addAll(items.map((item, id) => ({ id, ...fieldsOf(item) })));
  return (query, { typing = false } = {}) => {
    const subject = wordsOf(query).filter((word) => !FILLER.has(word));
    const results = index.search(subject.join(" ") || query, {
      boost: { name: 2, headings: 1.5 },
      prefix: (word, position, words) => word.length >= 4 || (typing && position === words.length - 1),
      fuzzy: (word) => (word.length >= 5 ? 0.2 : false),
    });
    return results.flatMap(({ id, score, terms }) => {
      const item = items[id];
      return item === undefined ? [] : [{ item, score: Number(score.toFixed(3)), terms }];
    });
  };
}

export function wordsOf(text: string): string[] {
  const plain = text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC")
    .toLowerCase();
  return plain.replace(UNSPACED, " $& ").match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
}
