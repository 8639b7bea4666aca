import { basename, dirname, join } from "node:path";
import type * as v from "valibot";
import type { Context } from "../context.ts";
import { hasCode } from "../errors.ts";
import { sha256 } from "../support/digest.ts";
import { readIfPresent, writeAtomically, writeReplaceable } from "../support/files.ts";
import { parseJson } from "../support/validate.ts";
import { blobPath } from "./runtime.ts";

/** Small files for the store, by absolute path: signed metadata, signatures and adapters. */
export type Records = ReadonlyMap<string, Buffer>;

export function blobRecords(context: Context, blobs: readonly Buffer[]): Records {
  return new Map(blobs.map((bytes) => [blobPath(context, sha256(bytes)), bytes]));
}

/** Undefined when the store has no intact copy. */
export function readStoredBlob(context: Context, hash: string): Buffer | undefined {
  const bytes = readIfPresent(blobPath(context, hash));
  return bytes && sha256(bytes) === hash ? bytes : undefined;
}

export function recordPath(
  context: Context,
  kind: "signatures" | "adapters" | "projects" | "followed" | "choices" | "accepted" | "readings" | "scans",
  key: string,
): string {
  return join(context.dirs.store, kind, `${sha256(key)}.json`);
}

/** A damaged record counts as absent, since `pull` can make it again. */
export function readRecord<Schema extends v.GenericSchema>(
  path: string,
  schema: Schema,
): v.InferOutput<Schema> | undefined {
  const bytes = readIfPresent(path);
  try {
    return bytes && parseJson(schema, bytes, { what: path });
  } catch (error) {
    if (hasCode(error, "invalid-input")) return undefined;
    throw error;
  }
}

export function unsavedRecords(records: Records): { path: string; problem: "missing" | "modified" }[] {
  return [...records].flatMap(([path, bytes]) => {
    const stored = readIfPresent(path);
    return stored?.equals(bytes) ? [] : [{ path, problem: stored ? "modified" : "missing" } as const];
  });
}

/** Kinds that a pull makes again from the bundle. */
const REPLACEABLE = ["adapters", "readings", "scans", "settled", "blobs"];

export function saveRecords(records: Records): void {
  for (const [path, bytes] of records) {
    const write = REPLACEABLE.includes(basename(dirname(path))) ? writeReplaceable : writeAtomically;
    if (!readIfPresent(path)?.equals(bytes)) write(path, bytes);
  }
}
