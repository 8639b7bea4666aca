import { dirname, join, relative } from "node:path";
import * as v from "valibot";
import type { Context } from "../context.ts";
import type { WorkingTree } from "../git/worktree.ts";
import { readRecord, recordPath, saveRecords } from "../store/records.ts";
import { formatJson } from "../support/json.ts";
import { recordOf } from "../support/validate.ts";

const texts = v.array(v.string());
const choicesSchema = v.object({
  harnesses: texts,
  dropped: texts,
  disabled: recordOf(v.string(), texts),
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
    (isLinked ? read(join(dirname(tree.commonFolder), relative(tree.top, folder))) : undefined) ?? {
      harnesses: [],
      dropped: [],
      disabled: {},
    }
  );
}

export function saveChoices(context: Context, folder: string, { harnesses, dropped, disabled, homes }: Choices): void {
  saveRecords(
    new Map([[choicesPath(context, folder), Buffer.from(formatJson({ harnesses, dropped, disabled, homes }))]]),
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
