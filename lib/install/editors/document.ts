import type { Json, JsonObject } from "../../support/json.ts";
import { indentAt, lineBreakOf, type Range, type SourceText, splice } from "./text.ts";

/** Keys of tables, and last perhaps a position in a list. */
export type Path = readonly (string | number)[];

export type ValueKind = "table" | "list" | "scalar";

export interface Commented extends SourceText {
  readonly comments: readonly Range[];
}

/** A parsed JSON or TOML file. Each edit returns the new text and changes as few bytes as it can. */
export interface Document extends Commented {
  valueAt(path: Path): Json | undefined;
  kindAt(path: Path): ValueKind | undefined;
  /** A table's fields, each in a form that is the same for as long as the field is. */
  fieldsAt(path: Path): [string, Json][];
  /** Where a value is written. Throws if the path is ambiguous. */
  rangeOf(path: Path): Range | undefined;
  /** Replaces a value in place, or adds it last, with any missing parents. */
  put(path: Path, value: Json): PutResult;
  drop(path: Path): string;
  /** Removes the line break or TOML header that `put` added, if nothing needs it any more. */
  close(path: Path): string;
}

export interface PutResult {
  readonly text: string;
  /** The table or list that got a line break or a TOML header. */
  readonly opened?: Path;
}

export function commentsIn({ text, comments }: Commented, [start, end]: Range = [0, text.length]): string[] {
  return comments.filter(([from]) => from >= start && from < end).map((range) => text.slice(...range));
}

/** A comment inside our entry is the user's, so it moves in front of the replacement. */
export function replaceKeepingComments(source: Commented, range: Range, replacement: string): string {
  const nextLine = lineBreakOf(source.text) + indentAt(source.text, range[0]);
  return splice(source.text, range, [...commentsIn(source, range), replacement].join(nextLine));
}

export function isTable(value: Json | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !isList(value);
}

export function isList(value: Json | undefined): value is readonly Json[] {
  return Array.isArray(value);
}

export function isEmpty(value: Json | undefined): boolean {
  return typeof value === "object" && value !== null && Object.keys(value).length === 0;
}

export function valueAt(value: Json | undefined, [key, ...rest]: Path): Json | undefined {
  if (key === undefined) return value;
  if (typeof key === "number") return isList(value) ? valueAt(value[key], rest) : undefined;
  return isTable(value) && Object.hasOwn(value, key) ? valueAt(value[key], rest) : undefined;
}

/** Ignores the order of keys. */
export function sameValue(a: Json | undefined, b: Json | undefined): boolean {
  if (isList(a) && isList(b)) return a.length === b.length && a.every((item, index) => sameValue(item, b[index]));
  if (!isTable(a) || !isTable(b)) return a === b || Object.is(a, b);
  const keys = Object.keys(a);
  return (
    keys.length === Object.keys(b).length && keys.every((key) => Object.hasOwn(b, key) && sameValue(a[key], b[key]))
  );
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.every((key, index) => key === path[index]);
}

export function samePath(a: Path, b: Path): boolean {
  return a.length === b.length && startsWith(a, b);
}

/** From the root to the path itself. */
export function prefixesOf<Key>(path: readonly Key[]): Key[][] {
  return Array.from({ length: path.length + 1 }, (_, length) => path.slice(0, length));
}
