// An inverted index in flat arrays, so that it can be kept in a file and read one word at a time.
import { wordsOf } from "./words.ts";

/** The fields that are searched, weightiest first. */
export interface Searchable {
  readonly name: string;
  readonly headings: string;
  /** Says when to use it, which is what most searches ask. */
  readonly summary: string;
  readonly text: string;
}

export const FIELDS = ["name", "headings", "summary", "text"] as const;

/** The index of some documents, which are numbered from 0. A slot is one field of one document. */
export interface Segment {
  readonly words: readonly string[];
  /** How many postings each word has. */
  readonly counts: readonly number[];
  /** How many different words each slot has. */
  readonly lengths: readonly number[];
  /** A run of the postings, which are in the order of `words`. */
  postings(start: number, count: number): Uint32Array;
}

/** A posting holds a slot, and below it how often the word is there. */
const COUNT_BITS = 8;
const MAX_COUNT = 2 ** COUNT_BITS - 1;

export const slotOf = (posting: number): number => posting >>> COUNT_BITS;
export const countOf = (posting: number): number => posting & MAX_COUNT;

export function segmentOf(documents: readonly Searchable[]): Segment {
  const byWord = new Map<string, number[]>();
  const lengths: number[] = [];
  for (const document of documents) {
    for (const field of FIELDS) {
      const slot = lengths.length;
      let length = 0;
      for (const word of wordsOf(document[field])) {
        const list = byWord.get(word) ?? [];
        if (list.length === 0) byWord.set(word, list);
        const last = list[list.length - 1];
        if (last === undefined || slotOf(last) !== slot) {
          list.push((slot << COUNT_BITS) + 1);
          length++;
        } else if (countOf(last) < MAX_COUNT) list[list.length - 1] = last + 1;
      }
      lengths.push(length);
    }
  }
  const counts = Array.from(byWord.values(), (list) => list.length);
  const all = new Uint32Array(sumOf(counts));
  let end = 0;
  for (const list of byWord.values()) {
    all.set(list, end);
    end += list.length;
  }
  return { words: [...byWord.keys()], counts, lengths, postings: (start, count) => all.subarray(start, start + count) };
}

export function postingsOf({ words, counts, postings }: Segment, word: string): Uint32Array {
  const position = words.indexOf(word);
  return position < 0 ? new Uint32Array() : postings(sumOf(counts.slice(0, position)), counts[position] ?? 0);
}

export function sumOf(numbers: readonly number[]): number {
  return numbers.reduce((sum, number) => sum + number, 0);
}
