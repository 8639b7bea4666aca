import { hasCode } from "../../errors.ts";
import type { Json } from "../../support/json.ts";
import type { DataEntry } from "../desired.ts";
import { commentsIn, type Document, isEmpty, prefixesOf, sameValue } from "./document.ts";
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
    const found = document.kindAt(path);
    const kind = path.length < at.length ? "table" : expected;
    if (!found || !kind || found === kind) continue;
    const table = document instanceof JsonDocument ? "an object" : "a table";
    const cause = `${path.join(".") || "the top level"} should be ${kind === "list" ? "a list" : table}`;
    throw refusal(document, document.rangeOf(path)?.[0] ?? 0, cause);
  }
  return document.valueAt(at);
}

/** Parses an edit's result, and refuses it unless `at` holds what was meant and nothing else changed. */
export function checkEdit(before: Document, text: string, at: readonly string[], meant: Json | undefined): Document {
  if (text === before.text && sameValue(before.valueAt(at), meant)) return before;
  const after = reparse(before, text);
  const found = after?.valueAt(at);
  const intact =
    after &&
    (sameValue(found, meant) || (isVoid(found) && isVoid(meant))) &&
    sameValue(apartFrom(before, at), apartFrom(after, at)) &&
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

/** For each table on the path `at`, its other fields. */
function apartFrom(document: Document, at: readonly string[]): Json {
  return at.map((key, depth) => {
    const path = at.slice(0, depth);
    if ((document.kindAt(path) ?? "table") !== "table") return document.valueAt(path) ?? null;
    return Object.fromEntries(document.fieldsAt(path).filter(([name]) => name !== key));
  });
}
