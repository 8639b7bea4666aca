import type { Json } from "../../support/json.ts";
import type { BlockEntry, ConfigEntry, DataEntry } from "../desired.ts";
import { editBlocks, inspectBlocks, listBlocks } from "./blocks.ts";
import { parseDocument, readAt } from "./checked.ts";
import { DataEditor, type EntryState, inspectData } from "./data.ts";
import { foldLargeValues } from "./json-fold.ts";
import { type SourceText, sourceOf } from "./text.ts";
import type { Trace } from "./trace.ts";

export type { EntryState };

/** A file that we share with the user. No bytes: it does not exist. */
interface SharedFile {
  readonly bytes: Buffer | undefined;
  readonly trace: Trace | undefined;
}

export interface EntryChanges {
  /** As they were added, with their `needs`. */
  readonly remove: readonly ConfigEntry[];
  readonly add: readonly ConfigEntry[];
}

/** Compares by parsed value, because harnesses rewrite their own files. All entries have the file's format. */
export function inspectEntries(bytes: Buffer | undefined, entries: readonly ConfigEntry[], file: string): EntryState[] {
  const format = entries[0]?.format;
  if (!format) return [];
  const source = sourceOf(bytes, file);
  if (!holdsData(format)) return inspectBlocks({ ...source, format }, entries.filter(isBlock));
  const document = parseDocument(source, format);
  return entries.filter(isData).map((entry) => inspectData(document, entry));
}

/** Removing all that was added, in any order and over any number of calls, returns the original bytes. */
export function editEntries(before: SharedFile, change: EntryChanges, file: string): SharedFile {
  const format = (change.add[0] ?? change.remove[0])?.format;
  if (!format) return before;
  const source = sourceOf(before.bytes, file);
  const { file: ours, ...known } = before.bytes ? (before.trace ?? {}) : { file: true as const };
  const { text, trace } = editText(source, format, change, known);
  if (ours && text === "") return { bytes: undefined, trace: undefined };
  const whole: Trace = ours ? { file: true, ...trace } : trace;
  return { bytes: Buffer.from(source.mark + text), trace: Object.keys(whole).length > 0 ? whole : undefined };
}

/** The keys of the table at `at`, or the ids of a text file's blocks. */
export function listKeys(
  bytes: Buffer | undefined,
  format: ConfigEntry["format"],
  at: readonly string[],
  file: string,
): string[] {
  const source = sourceOf(bytes, file);
  if (!holdsData(format)) return listBlocks({ ...source, format });
  return Object.keys(readAt(parseDocument(source, format), at, "table") ?? {});
}

/** The parsed value at a path. A file can be megabytes long, so ask for no more than is needed. */
export function readData(
  bytes: Buffer | undefined,
  format: DataEntry["format"],
  file: string,
  at: readonly string[] = [],
): Json | undefined {
  const document = parseDocument(sourceOf(bytes, file), format);
  return at.length === 0 ? readAt(document, at) : document.valueAt(at);
}

function editText(
  source: SourceText,
  format: ConfigEntry["format"],
  { remove, add }: EntryChanges,
  trace: Trace,
): { text: string; trace: Trace } {
  if (!holdsData(format)) {
    return { text: editBlocks({ ...source, format }, remove.filter(isBlock), add.filter(isBlock)), trace };
  }
  const keys = [...remove, ...add].filter(isData).flatMap(({ at, needs = {} }) => [at[0], ...Object.keys(needs)]);
  const folded = format === "json" ? foldLargeValues(source, new Set(keys)) : undefined;
  const editor = new DataEditor(parseDocument(folded ?? source, format), trace);
  editor.apply(remove.filter(isData), add.filter(isData));
  const { text } = editor.document;
  return { text: folded?.unfold(text) ?? text, trace: editor.trace };
}

function isBlock(entry: ConfigEntry): entry is BlockEntry {
  return !isData(entry);
}

function isData(entry: ConfigEntry): entry is DataEntry {
  return holdsData(entry.format);
}

function holdsData(format: ConfigEntry["format"]): format is DataEntry["format"] {
  return format === "json" || format === "toml";
}
