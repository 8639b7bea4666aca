import { printParseErrorCode, visit } from "jsonc-parser";
import { type Range, type SourceText, syntaxRefusal } from "./text.ts";

/** A value, with its key if it has one. */
export interface JsonMember {
  readonly key?: string;
  readonly start: number;
  readonly value: Range;
}

export interface Outline {
  /** Undefined where there are only comments. */
  readonly top: JsonMember | undefined;
  readonly members: readonly JsonMember[];
  readonly comments: readonly Range[];
  readonly trailingCommas: readonly Range[];
}

/**
 * Checks the JSON in a range, and finds its value and that value's own members. It keeps nothing deeper,
 * since a whole syntax tree takes thirty times the memory of its text, and harnesses keep their history in these files.
 */
export function outlineOf(source: SourceText, [from, to]: Range = [0, source.text.length]): Outline {
  const levels: JsonMember[][] = [[], []];
  const [comments, trailingCommas]: [Range[], Range[]] = [[], []];
  const opened: number[] = [];
  let property: { key: string; start: number } | undefined;
  let comma: number | undefined;

  const found = (start: number, end: number): void => {
    levels[opened.length]?.push({ start, ...(opened.length === 1 && property), value: [start, end] });
    comma = undefined;
  };
  const open = (offset: number): void => {
    opened.push(from + offset);
    comma = undefined;
  };
  const close = (offset: number): void => {
    if (comma !== undefined) trailingCommas.push([comma, comma + 1]);
    found(opened.pop() ?? from, from + offset + 1);
  };
  visit(
    source.text.slice(from, to),
    {
      onObjectBegin: open,
      onArrayBegin: open,
      onObjectEnd: close,
      onArrayEnd: close,
      onLiteralValue: (_, offset, length) => found(from + offset, from + offset + length),
      onComment: (offset, length) => void comments.push([from + offset, from + offset + length]),
      onObjectProperty(key, offset) {
        if (opened.length === 1) property = { key, start: from + offset };
      },
      onSeparator(character, offset) {
        if (character === ",") comma = from + offset;
      },
      onError(error, offset) {
        const cause = printParseErrorCode(error).replace(/\B[A-Z]/g, " $&");
        throw syntaxRefusal(source, from + offset, `not valid JSON: ${cause.toLowerCase()}`);
      },
    },
    { allowTrailingComma: true, allowEmptyContent: true },
  );
  return { top: levels[0]?.[0], members: levels[1] ?? [], comments, trailingCommas };
}

/** The text as plain JSON, with every offset as it was. */
export function plainJsonOf(text: string, { comments, trailingCommas }: Outline): string {
  let [plain, done] = ["", 0];
  for (const [start, end] of [...comments, ...trailingCommas].sort(([a], [b]) => a - b)) {
    plain += text.slice(done, start) + " ".repeat(end - start);
    done = end;
  }
  return plain + text.slice(done);
}
