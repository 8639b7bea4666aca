import { existsSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import * as v from "valibot";
import type { Context } from "../context.ts";
import type { WorkingTree } from "../git/worktree.ts";
import { RECEIPT_PATH } from "../store/project-root.ts";
import { readRecord, recordPath, saveRecords } from "../store/records.ts";
import { sha256 } from "../support/digest.ts";
import { listIfPresent, readIfPresent } from "../support/files.ts";
import { formatJson } from "../support/json.ts";
import { recordOf } from "../support/validate.ts";

const texts = v.array(v.string());
const choicesSchema = v.object({
  harnesses: texts,
  dropped: texts,
  disabled: recordOf(v.string(), texts),
  place: v.optional(v.object({ folder: v.string(), inode: v.string(), receipt: v.optional(v.string()) })),
  homes: v.optional(v.array(v.object({ harness: v.string(), variables: recordOf(v.string(), v.string()) }))),
});

/** One place where a harness keeps the user's files: the values of the variables that move it. */
export interface HarnessHome {
  readonly harness: string;
  readonly variables: Readonly<Record<string, string>>;
}

/** What one person chose for one workspace. It is kept in the store, so it outlives a branch and no clone can bring it. */
export interface Choices {
  /** Those last installed for. */
  readonly harnesses: readonly string[];
  /** Harnesses that detection must not bring back. */
  readonly dropped: readonly string[];
  /** Parts that are switched off, by bundle. */
  readonly disabled: Readonly<Record<string, readonly string[]>>;
  /** Every home that the global install has been made in. */
  readonly homes?: readonly HarnessHome[];
}

/** A new git worktree starts with the choices of the main one. */
export function readChoices(context: Context, folder: string, tree: WorkingTree | undefined): Choices {
  const read = (key: string): Choices | undefined => readRecord(choicesPath(context, key), choicesSchema);
  const isLinked = tree && tree.gitFolder !== tree.commonFolder;
  return (
    read(folder) ??
    choicesBeforeMove(context, folder) ??
    (isLinked ? read(join(dirname(tree.commonFolder), relative(tree.top, folder))) : undefined) ?? {
      harnesses: [],
      dropped: [],
      disabled: {},
    }
  );
}

/** A project that was moved, renamed or copied has its receipt, and no record under its new path. */
function choicesBeforeMove(context: Context, folder: string): Choices | undefined {
  const here = placeOf(folder);
  if (!here.receipt) return undefined;
  const records = join(context.dirs.store, "choices");
  const all = listIfPresent(records).flatMap((name) => readRecord(join(records, name), choicesSchema) ?? []);
  const alike = all.filter(({ place }) => place?.receipt === here.receipt);
  return (
    all.find(({ place }) => place?.inode === here.inode && !existsSync(place.folder)) ??
    alike.find(({ place }) => place && !existsSync(place.folder)) ??
    (alike.length === 1 ? alike[0] : undefined)
  );
}

/** A rename keeps the inode. A copy, and a move to another disk, keep the receipt. */
function placeOf(folder: string): { folder: string; inode: string; receipt?: string } {
  const stats = statSync(folder, { throwIfNoEntry: false, bigint: true });
  const receipt = readIfPresent(join(folder, RECEIPT_PATH));
  return { folder, inode: `${stats?.dev}:${stats?.ino}:${stats?.birthtimeMs}`, receipt: receipt && sha256(receipt) };
}

export function saveChoices(context: Context, folder: string, { harnesses, dropped, disabled, homes }: Choices): void {
  saveRecords(
    new Map([
      [
        choicesPath(context, folder),
        Buffer.from(formatJson({ harnesses, dropped, disabled, homes, place: placeOf(folder) })),
      ],
    ]),
  );
}

export function choicesPath(context: Context, folder: string): string {
  return recordPath(context, "choices", folder);
}

export function disabledIn({ disabled }: Choices, bundle: string): readonly string[] {
  return (Object.hasOwn(disabled, bundle) && disabled[bundle]) || [];
}

export function withDisabled(choices: Choices, bundle: string, parts: readonly string[]): Choices {
  const others = Object.entries(choices.disabled).filter(([name]) => name !== bundle);
  return {
    ...choices,
    disabled: Object.fromEntries(parts.length > 0 ? [...others, [bundle, parts.toSorted()]] : others),
  };
}
