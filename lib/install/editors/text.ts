import { isUtf8 } from "node:buffer";
import { SkillociError } from "../../errors.ts";

/** From the first offset up to the second. */
export type Range = readonly [number, number];

/** A file's text without its byte-order mark, and its name for messages. */
export interface SourceText {
  readonly text: string;
  readonly file: string;
}

const BYTE_ORDER_MARK = "\uFEFF";

/** Text in another encoding would not survive being written back, so it is refused. */
export function sourceOf(bytes: Buffer | undefined, file: string): SourceText & { readonly mark: string } {
  const whole = bytes?.toString() ?? "";
  const mark = whole.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
  const source = { text: whole.slice(mark.length), file, mark };
  if (bytes && (!isUtf8(bytes) || bytes.includes(0))) {
    const hint = "Save the file as UTF-8, then run the command again.";
    throw refusal(source, source.text.search(/[\0\uFFFD]/), "the file is not UTF-8 text", hint);
  }
  return source;
}

/** Never quotes the file, which may hold secrets. */
export function refusal(
  { text, file }: SourceText,
  offset: number,
  cause: string,
  hint = "Correct that line, then run the command again. The file was left as it is.",
): SkillociError {
  const line = text.slice(0, offset).split("\n").length;
  return new SkillociError("conflict", `${file}:${line}: ${cause}`, { hint });
}

/** Names a character that looks right and is not, such as a no-break space or a curly quote. */
export function syntaxRefusal(source: SourceText, offset: number, cause: string): SkillociError {
  refuseMergeConflict(source);
  const odd = /^(?:[^\t\n\r -~]|\r(?!\n))/u.exec(source.text.slice(offset, offset + 2))?.[0].codePointAt(0);
  const note = odd === undefined ? "" : ` (at the character U+${odd.toString(16).toUpperCase().padStart(4, "0")})`;
  return refusal(source, offset, cause + note);
}

export function refuseMergeConflict(source: SourceText): void {
  const start = source.text.search(/^<{7}( |$)/m);
  if (start < 0 || !/^>{7}( |$)/m.test(source.text.slice(start))) return;
  const hint = "Finish the merge in that file, then run the command again.";
  throw refusal(source, start, "the file has merge-conflict markers", hint);
}

export function splice(text: string, [start, end]: Range, replacement = ""): string {
  return text.slice(0, start) + replacement + text.slice(end);
}

export function insert(text: string, offset: number, addition: string): string {
  return splice(text, [offset, offset], addition);
}

export function lineBreakOf(text: string): string {
  return /\r?\n/.exec(text)?.[0] ?? "\n";
}

export function lineStart(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
}

export function lineEnd(text: string, offset: number): number {
  return offset + matchAt(text, offset, /[^\r\n]*/y).length;
}

/** Where the line break that ends at `offset` begins. */
export function breakBefore(text: string, offset: number): number {
  if (text[offset - 1] !== "\n") return offset;
  return offset - (text[offset - 2] === "\r" ? 2 : 1);
}

export function indentAt(text: string, offset: number): string {
  return spacesAt(text, lineStart(text, offset));
}

export function spacesAt(text: string, offset: number): string {
  return matchAt(text, offset, /[ \t]*/y);
}

export function startsLine(text: string, offset: number): boolean {
  return lineStart(text, offset) + indentAt(text, offset).length === offset;
}

export function endsLine(text: string, offset: number): boolean {
  return offset + spacesAt(text, offset).length === lineEnd(text, offset);
}

/** Adds lines after a blank one. The file keeps its ending, with or without a final line break. */
export function appendParagraph(text: string, paragraph: string): string {
  const eol = lineBreakOf(text);
  return text === "" ? paragraph + eol : insert(text, text.search(/\r*\n?$/), eol + eol + paragraph);
}

/** The inverse of `appendParagraph`, also when more has been added after it. */
export function cutParagraph(text: string, range: Range): string {
  const standsApart = matchAt(text, range[1], /[ \t]*(\r?\n\r?\n|\r*\n?$)/y) !== "" || range[1] === text.length;
  return cutLines(text, range, standsApart);
}

/** Removes a range that starts a line, with the line break before it. What shares its last line stays. */
export function cutLines(text: string, [start, end]: Range, withBlankLine = false): string {
  if (!endsLine(text, end)) return splice(text, [start, end + spacesAt(text, end).length]);
  const [first, last] = [lineStart(text, start), lineEnd(text, end)];
  if (first === 0) return text.slice(last + matchAt(text, last, /(\r?\n){0,2}/y).length);
  const previous = breakBefore(text, first);
  return splice(text, [withBlankLine ? breakBefore(text, previous) : previous, last]);
}

function matchAt(text: string, offset: number, sticky: RegExp): string {
  sticky.lastIndex = offset;
  return sticky.exec(text)?.[0] ?? "";
}
