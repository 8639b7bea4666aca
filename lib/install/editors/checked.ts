import { hasCode } from "../../errors.ts";
import type { Json } from "../../support/json.ts";
import type { DataEntry } from "../desired.ts";
import {
  commentsIn,
  type Document,
  isEmpty,
  isList,
  isTable,
  type Path,
  prefixesOf,
  sameValue,
  valueAt,
} from "./document.ts";
import { JsonDocument } from "./json.ts";
import { refusal, type SourceText } from "./text.ts";
import { TomlDocument } from "./toml.ts";

export function parseDocument(source: SourceText, format: DataEntry["format"]): Document {
  try {
    return format === "json" ? new JsonDocument(source) : new TomlDocument(source);
  } catch (error) {
    throw error instanceof RangeError ? refusal(source, 0, "the file is nested too deeply") : error;
  }
}

/** The value at a path, once it is clear that each step of the path is a table and is written once. */
export function readAt(document: Document, at: readonly string[], expected?: "list" | "table"): Json | undefined {
  document.rangeOf(at);
  for (const path of prefixesOf(at)) {
    const value = valueAt(document.value, path);
    const kind = path.length < at.length ? "table" : expected;
    if (value === undefined || !kind || (kind === "list" ? isList(value) : isTable(value))) continue;
    const table = document instanceof JsonDocument ? "an object" : "a table";
    const cause = `${path.join(".") || "the top level"} should be ${kind === "list" ? "a list" : table}`;
    throw refusal(document, document.rangeOf(path)?.[0] ?? 0, cause);
  }
  return valueAt(document.value, at);
}

/** Parses an edit's result, and refuses it unless `at` holds what was meant and nothing else changed. */
export function checkEdit(before: Document, text: string, at: readonly string[], meant: Json | undefined): Document {
  if (text === before.text && sameValue(valueAt(before.value, at), meant)) return before;
  const after = reparse(before, text);
  const found = after && valueAt(after.value, at);
  const intact =
    after &&
    (sameValue(found, meant) || (isVoid(found) && isVoid(meant))) &&
    sameValue(apartFrom(before.value, at), apartFrom(after.value, at)) &&
    sameValue(commentsIn(before).sort(), commentsIn(after).sort());
  if (intact) return after;
  const cause = `${at.join(".")} cannot be edited without changing something else`;
  const hint = "Write that part of the file in a plainer form, then run the command again. The file was left as it is.";
  throw refusal(before, before.rangeOf(at)?.[0] ?? 0, cause, hint);
}

function reparse(before: Document, text: string): Document | undefined {
  try {
    return parseDocument({ text, file: before.file }, before instanceof JsonDocument ? "json" : "toml");
  } catch (error) {
    if (hasCode(error, "conflict")) return undefined;
    throw error;
  }
}

/** In TOML a table or list exists only through its members, so empty and absent count as one on our path. */
function isVoid(value: Json | undefined): boolean {
  return value === undefined || isEmpty(value);
}

function apartFrom(value: Json | undefined, [key, ...rest]: Path): Json | undefined {
  if (key === undefined) return undefined;
  if (!isTable(value)) return value;
  const inner = apartFrom(valueAt(value, [key]), rest);
  const others = Object.entries(value).filter(([name]) => name !== key);
  const fields = inner === undefined ? others : [...others, [key, inner]];
  return fields.length === 0 ? undefined : Object.fromEntries(fields);
}
