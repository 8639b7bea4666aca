import { rmSync } from "node:fs";
import { join, relative, sep } from "node:path";
import * as v from "valibot";
import type { Selection } from "../bundle/parts.ts";
import type { Context } from "../context.ts";
import { listIfPresent } from "../support/files.ts";
import { compareText, formatJson } from "../support/json.ts";
import { recordOf } from "../support/validate.ts";
import { readRecord, recordPath, saveRecords } from "./records.ts";

const texts = v.optional(v.array(v.string()));
const projectSchema = v.object({
  folder: v.string(),
  harnesses: v.array(v.string()),
  bundles: recordOf(
    v.string(),
    v.object({
      uses: v.array(v.string()),
      key: v.optional(v.string()),
      repository: v.optional(v.string()),
      digest: v.optional(v.string()),
      linkedRoot: v.optional(v.string()),
      selection: v.optional(v.object({ skills: texts, exclude: texts })),
      unavailable: texts,
    }),
  ),
});

export interface Usage {
  /** Paths inside the store, relative to it. */
  readonly uses: readonly string[];
  /** See `bundleKey`. Absent until the next pull of an install that an earlier release made. */
  readonly key?: string;
  /** As locked. Both are absent for a link, and until the next pull of an install that an earlier release made. */
  readonly repository?: string;
  readonly digest?: string;
  /** Recorded here and not in the receipt, so that a cloned repository cannot claim to be linked. */
  readonly linkedRoot?: string;
  /** The parts that are installed, so that the next pull can name what it changes. */
  readonly selection?: Selection;
  /** The store folders of packages that could not be downloaded. What needs them is left out. */
  readonly unavailable?: readonly string[];
}

/** What one project needs from the store, so that pruning spares it. */
export interface ProjectRecord {
  readonly file: string;
  /** Where the lockfile is. */
  readonly folder: string;
  /** As in the receipt, so that editing one out of it does not hide that harness from `verify`. */
  readonly harnesses: readonly string[];
  readonly bundles: ReadonlyMap<string, Usage>;
}

export function readProject(context: Context, folder: string): ProjectRecord {
  const file = recordPath(context, "projects", folder);
  const { harnesses = [], bundles = {} } = readRecord(file, projectSchema) ?? {};
  return { file, folder, harnesses, bundles: new Map(Object.entries(bundles)) };
}

export function listProjects(context: Context): ProjectRecord[] {
  const records = join(context.dirs.store, "projects");
  return listIfPresent(records)
    .flatMap((name) => readRecord(join(records, name), projectSchema) ?? [])
    .map(({ folder }) => readProject(context, folder));
}

/** Writes only if something changed. */
export function saveProject({ file, folder, harnesses, bundles }: ProjectRecord): void {
  const sorted = Object.fromEntries([...bundles].sort(([a], [b]) => compareText(a, b)));
  if (bundles.size === 0) rmSync(file, { force: true });
  else saveRecords(new Map([[file, Buffer.from(formatJson({ folder, harnesses, bundles: sorted }))]]));
}

export function storePaths(context: Context, paths: readonly string[]): string[] {
  return [...new Set(paths.map((path) => relative(context.dirs.store, path).replaceAll(sep, "/")))].sort();
}
