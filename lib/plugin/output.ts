import { lstatSync, readdirSync, readFileSync, rmdirSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { pathProblem } from "../bundle/paths.ts";
import { Boundary } from "../install/boundary.ts";
import { sha256 } from "../support/digest.ts";
import { readJsonc } from "../support/documents.ts";
import { readIfPresent, removeTree, writeReplaceable } from "../support/files.ts";
import { compareText, formatJson } from "../support/json.ts";
import { recordOf, validate } from "../support/validate.ts";

const RECORD = "skilloci.generated.json";

export interface OutputFile {
  readonly sha256: string;
  readonly executable?: true;
  read(): Buffer;
}

export interface GeneratedChange {
  readonly path: string;
  /**
   * `stale` and `obsolete` files are as they were written, and the source has moved on. An `edited` one is not.
   * A `foreign` file is in the way and was never generated; an `extra` one is beside the generated ones.
   * A manifest that the source keeps by hand can have an `other-version` than the bundle.
   */
  readonly state: "missing" | "stale" | "obsolete" | "edited" | "foreign" | "extra" | "other-version";
}

/** The hash of each file that was generated, by path. */
export type GeneratedHashes = ReadonlyMap<string, string | undefined>;

const recordSchema = v.object({
  files: v.array(
    v.pipe(
      v.string(),
      v.check((path) => !pathProblem(path), "is not a path inside the folder"),
    ),
  ),
  sha256: v.optional(recordOf(v.string(), v.string()), {}),
});

export function readRecord(folder: string): GeneratedHashes {
  const bytes = readIfPresent(join(folder, RECORD));
  if (!bytes) return new Map();
  const origin = { what: RECORD, hint: "Restore it from git, or delete it and the files that it listed." };
  const record = validate(recordSchema, readJsonc(bytes, RECORD), origin);
  const hashes = new Map(Object.entries(record.sha256));
  return new Map(record.files.map((path) => [path, hashes.get(path)]));
}

export function compareOutput(
  folder: string,
  wanted: ReadonlyMap<string, OutputFile>,
  written: GeneratedHashes,
): GeneratedChange[] {
  // A cloned folder may hold links, and nothing is written or deleted through one that leaves it.
  const boundary = new Boundary([folder]);
  return [...new Set([...wanted.keys(), ...written.keys()])].sort(compareText).flatMap((path) => {
    const state = stateOf(boundary.locate(join(folder, path)), wanted.get(path), written.has(path), written.get(path));
    return state ? [{ path, state }] : [];
  });
}

function stateOf(
  file: string,
  wanted: OutputFile | undefined,
  listed: boolean,
  recorded?: string,
): GeneratedChange["state"] | undefined {
  const stats = lstatSync(file, { throwIfNoEntry: false });
  if (!stats) return wanted ? "missing" : "obsolete";
  const hashes = stats.isFile() ? hashesOf(readFileSync(file)) : [];
  if (wanted && hashes.includes(wanted.sha256)) {
    const hasModes = process.platform !== "win32";
    return hasModes && Boolean(stats.mode & 0o100) !== Boolean(wanted.executable) ? "stale" : undefined;
  }
  if (recorded && hashes.includes(recorded)) return wanted ? "stale" : "obsolete";
  return listed ? "edited" : "foreign";
}

/** Git may have checked the file out with other line endings, which is no edit. */
function hashesOf(bytes: Buffer): string[] {
  const unix = bytes.includes("\r\n") ? [Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1")] : [];
  return [bytes, ...unix].map(sha256);
}

/** Files below these folders that are neither wanted nor on record. */
export function extraFiles(
  folder: string,
  owned: readonly string[],
  isKnown: (path: string) => boolean,
): GeneratedChange[] {
  const walk = (inner: string): string[] =>
    readdirSync(join(folder, inner), { withFileTypes: true }).flatMap((entry) => {
      if ([".git", ".DS_Store", "node_modules", "__pycache__"].includes(entry.name)) return [];
      const path = inner === "." ? entry.name : `${inner}/${entry.name}`;
      return entry.isDirectory() ? walk(path) : [path];
    });
  const present = owned.filter((inner) => lstatSync(join(folder, inner), { throwIfNoEntry: false })?.isDirectory());
  const extra = present.flatMap(walk).filter((path) => path !== RECORD && !isKnown(path));
  return extra.sort(compareText).map((path) => ({ path, state: "extra" }));
}

export function writeOutput(
  folder: string,
  wanted: ReadonlyMap<string, OutputFile>,
  written: GeneratedHashes,
  changes: readonly GeneratedChange[],
): void {
  const hashes = new Map([...wanted].map(([path, file]) => [path, file.sha256]));
  // On record first: after an interruption, a file that is not would be taken for part of the source.
  writeRecord(folder, new Map([...hashes, ...written]));
  for (const { path, state } of changes) {
    const file = wanted.get(path);
    if (!file || state === "edited" || state === "foreign") removeTree(join(folder, path));
    if (file) writeReplaceable(join(folder, path), file.read(), file.executable ? 0o777 : 0o666);
    else removeEmptyFolders(folder, dirname(path));
  }
  writeRecord(folder, hashes);
}

function writeRecord(folder: string, written: GeneratedHashes): void {
  const files = [...written.keys()].sort(compareText);
  const text = formatJson({ files, sha256: Object.fromEntries(files.map((path) => [path, written.get(path)])) });
  if (readIfPresent(join(folder, RECORD))?.toString() !== text) writeReplaceable(join(folder, RECORD), text);
}

function removeEmptyFolders(folder: string, inner: string): void {
  const path = join(folder, inner);
  if (inner === "." || !lstatSync(path, { throwIfNoEntry: false })?.isDirectory() || readdirSync(path).length > 0)
    return;
  rmdirSync(path);
  removeEmptyFolders(folder, dirname(inner));
}
