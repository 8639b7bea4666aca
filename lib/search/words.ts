import SearchableMap from "minisearch/SearchableMap";

/** Chinese and Japanese have no spaces, so each of their characters counts as a word. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu;
/** The ending keeps C++ and C# apart from C. */
const WORD = /[\p{L}\p{M}\p{N}]+(?:(?:\+\+|#)(?![\p{L}\p{N}]))?/gu;
/** A question is mostly these, and matching many of them would outweigh matching its subject. */
const FILLER = new Set(
  "a an and are as at be by can do does for from how i in is it me my not of on or that the this to what when why with".split(
    " ",
  ),
);

/** Without case and accents. */
export function wordsOf(text: string): string[] {
  const plain = text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC")
    .toLowerCase();
  return plain.replace(UNSPACED, " $& ").match(WORD) ?? [];
}

export function subjectOf(query: string): string[] {
  const words = wordsOf(query);
  const subject = words.filter((word) => !FILLER.has(word));
  return [...new Set(subject.length > 0 ? subject : words)];
}

/**
 * The known words that a typed one stands for, each with a weight of at most 1.
 * Longer words also match by their start or with a typing mistake; an `unfinished` one matches by its start in any case.
 */
export function spellingsOf(typed: string, known: readonly string[], unfinished: boolean): Map<string, number> {
  const found = new Map<string, number>();
  if (typed.length >= 5) {
    const mistakes = Math.min(Math.round(typed.length / 5), 6);
    const near = known.filter((word) => Math.abs(word.length - typed.length) <= mistakes);
    for (const [word, [, distance]] of SearchableMap.from(near.map((word) => [word, 0])).fuzzyGet(typed, mistakes))
      found.set(word, (0.45 * word.length) / (word.length + distance));
  }
  if (typed.length >= 4 || unfinished) {
    for (const word of known.filter((word) => word.startsWith(typed)))
      found.set(word, (0.375 * word.length) / (word.length + 0.3 * (word.length - typed.length)));
  }
  return found.set(typed, 1);
}
