import { join } from "node:path";
import * as v from "valibot";
import type { Context } from "../context.ts";
import { listIfPresent } from "../support/files.ts";
import { recordOf } from "../support/validate.ts";
import { readRecord, saveRecords } from "./records.ts";
import { versionPath } from "./runtime.ts";

const versionSchema = v.object({
  /** The bundle keys that it was installed under, each with the last time at which a project moved to it. */
  keys: recordOf(v.string(), v.number()),
  /** The store paths that it needs in order to run. */
  uses: v.array(v.string()),
  /** The hash of each signed file, which tells them from what the code wrote. Absent for an earlier release's. */
  files: v.optional(recordOf(v.string(), v.string())),
});

/** What the store knows of one code id. It outlives the install, since an open session may still run that code. */
export type Version = v.InferOutput<typeof versionSchema>;

export function readVersion(context: Context, codeId: string): Version | undefined {
  return readRecord(versionPath(context, codeId), versionSchema);
}

/** Adds to what is known. A key's time changes only with `moved`. */
export function noteVersion(
  context: Context,
  codeId: string,
  { key, uses, files, moved }: Pick<Version, "files"> & { key: string; uses: readonly string[]; moved: boolean },
): void {
  const known = readVersion(context, codeId);
  const version: Version = {
    keys: { ...known?.keys, [key]: moved ? Date.now() : (known?.keys[key] ?? 0) },
    uses: [...new Set([...(known?.uses ?? []), ...uses])].sort(),
    files: files ?? known?.files,
  };
  saveRecords(new Map([[versionPath(context, codeId), Buffer.from(JSON.stringify(version))]]));
}

/** The version that this bundle was last installed in, in any project. */
export function lastVersionOf(context: Context, key: string): Version | undefined {
  return listIfPresent(join(context.dirs.store, "versions"))
    .flatMap((name) => readVersion(context, name) ?? [])
    .filter(({ keys }) => Object.hasOwn(keys, key))
    .sort((a, b) => Number(b.keys[key]) - Number(a.keys[key]))[0];
}
