import { isAbsolute, relative, resolve, sep } from "node:path";
import * as v from "valibot";
import { SkillociError } from "../errors.ts";
import { DIGEST_PATTERN } from "../support/digest.ts";
import { isInside } from "../support/files.ts";
import { compareText, type Json, type JsonObject } from "../support/json.ts";
import { type InputOrigin, parseJson, recordOf, validate } from "../support/validate.ts";
import type { Claims } from "./claims.ts";
import { type Trace, traceSchema } from "./editors/trace.ts";

export interface InstalledBundle extends Claims {
  /** Absent for a linked working tree. */
  readonly digest?: string;
  readonly signer?: string;
}

/** What we own in one project or home. It says what we may replace, never what is right. */
export interface Receipt {
  readonly harnesses: readonly string[];
  readonly bundles: ReadonlyMap<string, InstalledBundle>;
  /** What we had to create in each config file, by its real path. */
  readonly traces: ReadonlyMap<string, Trace>;
  /** Folders that we made, which go again once they are empty. */
  readonly made: readonly string[];
}

export const EMPTY_RECEIPT: Receipt = { harnesses: [], bundles: new Map(), traces: new Map(), made: [] };

const RECEIPT_VERSION = 1;
const texts = v.array(v.string());
const hashes = recordOf(v.string(), v.string());
const entrySchema = v.variant("format", [
  v.object({
    file: v.string(),
    format: v.picklist(["json", "toml"]),
    kind: v.picklist(["key", "item"]),
    at: texts,
    value: v.custom<Json>((input) => input !== undefined),
    needs: v.optional(v.looseObject({}) as v.GenericSchema<unknown, JsonObject>),
    mayLose: v.optional(texts),
  }),
  v.object({
    file: v.string(),
    format: v.picklist(["markdown", "gitattributes", "gitignore", "shell"]),
    id: v.string(),
    text: v.string(),
  }),
]);

const receiptSchema = v.object({
  receiptVersion: v.literal(RECEIPT_VERSION),
  harnesses: texts,
  bundles: recordOf(
    v.string(),
    v.object({
      digest: v.optional(v.pipe(v.string(), v.regex(DIGEST_PATTERN))),
      signer: v.optional(v.string()),
      // Copies of one skill share a line.
      folders: v.array(v.object({ paths: texts, holds: v.union([v.string(), hashes]) })),
      files: hashes,
      entries: v.array(entrySchema),
    }),
  ),
  traces: recordOf(v.string(), traceSchema),
  made: texts,
});

/** Paths are stored relative to `root`, so that a project can move. */
export function parseReceipt(bytes: Buffer, file: string, root: string): Receipt {
  const origin: InputOrigin = {
    what: file,
    advice: (command) => `Delete it and run ${command("pull")}, which adopts what is already right.`,
  };
  const document = parseJson(v.looseObject({ receiptVersion: v.number() }), bytes, origin);
  if (document.receiptVersion > RECEIPT_VERSION) {
    throw new SkillociError("unsupported-format", `${file} was written by a newer skilloci`, {
      hint: "Upgrade skilloci.",
    });
  }
  const { harnesses, bundles, traces, made } = validate(receiptSchema, document, origin);
  const byPath = <Value>(record: Record<string, Value>): Map<string, Value> =>
    new Map(Object.entries(record).map(([path, value]) => [resolve(root, path), value]));
  const installed = Object.entries(bundles).map(
    ([name, { folders, files, entries, ...rest }]): [string, InstalledBundle] => [
      name,
      {
        ...rest,
        folders: new Map(
          folders.flatMap(({ paths, holds }) => paths.map((path) => [resolve(root, path), holds] as const)),
        ),
        files: byPath(files),
        entries: entries.map((entry) => ({ ...entry, file: resolve(root, entry.file) })),
      },
    ],
  );
  return {
    harnesses,
    bundles: new Map(installed),
    traces: byPath(traces),
    made: made.map((path) => resolve(root, path)),
  };
}

export function formatReceipt({ harnesses, bundles, traces, made }: Receipt, root: string, indent = 0): string {
  const store = (path: string): string => portablePath(root, path);
  const sorted = <Value>(map: ReadonlyMap<string, Value>): [string, Value][] =>
    [...map].sort(([a], [b]) => compareText(a, b));
  const byPath = <Value>(map: ReadonlyMap<string, Value>): Record<string, Value> =>
    Object.fromEntries(sorted(map).map(([path, value]) => [store(path), value]));
  const installed = sorted(bundles).map(([name, { digest, signer, folders, files, entries }]) => {
    const groups = new Map<string, { paths: string[]; holds: unknown }>();
    for (const [path, holds] of sorted(folders)) {
      const key = JSON.stringify(holds);
      groups.set(key, { paths: [...(groups.get(key)?.paths ?? []), store(path)], holds });
    }
    const stored = entries.map((entry) => ({ ...entry, file: store(entry.file) }));
    return [name, { digest, signer, folders: [...groups.values()], files: byPath(files), entries: stored }];
  });
  const document = {
    receiptVersion: RECEIPT_VERSION,
    harnesses: harnesses.toSorted(),
    bundles: Object.fromEntries(installed),
    traces: byPath(traces),
    made: [...new Set(made.map(store))].sort(),
  };
  return `${JSON.stringify(document, null, indent)}\n`;
}

/** Relative and with `/` where the path is inside `root`. */
export function portablePath(root: string, path: string): string {
  if (path.startsWith(root + sep)) return path.slice(root.length + 1).replaceAll(sep, "/");
  return isAbsolute(path) && isInside(root, path) ? relative(root, path).replaceAll(sep, "/") : path;
}
