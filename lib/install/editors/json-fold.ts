import { randomUUID } from "node:crypto";
import { outlineOf } from "./json-outline.ts";
import { type SourceText, splice } from "./text.ts";

const LARGE = 100_000;

export interface Folded extends SourceText {
  unfold(edited: string): string;
}

/** Each small edit copies the whole text, so large top-level values that no edit concerns are set aside meanwhile. */
export function foldLargeValues(source: SourceText, concerned: ReadonlySet<string | undefined>): Folded {
  const members = source.text.length > LARGE ? outlineOf(source).members : [];
  const folds = members
    .filter(({ key, value: [start, end] }) => end - start > LARGE && !concerned.has(key))
    .map(({ value }) => ({ range: value, mark: JSON.stringify(randomUUID()) }));
  return {
    file: source.file,
    text: folds.reduceRight((text, { range, mark }) => splice(text, range, mark), source.text),
    unfold: (edited) =>
      folds.reduceRight((text, { range, mark }) => text.replace(mark, () => source.text.slice(...range)), edited),
  };
}
