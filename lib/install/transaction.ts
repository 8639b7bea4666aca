import { randomUUID } from "node:crypto";
import { mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Content } from "../bundle/content.ts";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { move, readIfPresent, realPathOf } from "../support/files.ts";
import { type Backup, backUp } from "./backup.ts";
import {
  exists,
  JOURNAL_NAME,
  type Journal,
  removeIfEmpty,
  stagedPath,
  stageOf,
  sweep,
  writeJournal,
} from "./journal.ts";
import { fingerprintOf, observe } from "./observe.ts";
import type { Plan } from "./plan.ts";
import type { ConfigEdit } from "./plan-config.ts";
import { carryUserFiles, type Staged, stageConfig, stagePlaces } from "./stage.ts";

export interface Transaction {
  readonly plan: Pick<Plan, "replacements" | "edits">;
  readonly contents: ReadonlyMap<string, Content>;
  readonly force: boolean;
  readonly root: string;
  /** Holds the journal. */
  readonly stateFolder: string;
  /** Called once all is staged and before anything is replaced, to record what is about to become ours. */
  beforeCommit(id: string, made: readonly string[]): void;
}

export interface Committed {
  /** As they were written: a file that changed meanwhile was planned again. */
  readonly edits: readonly ConfigEdit[];
  readonly made: readonly string[];
  readonly backups: readonly Backup[];
}

const MAX_REREADS = 20;

/**
 * The one writer. Every path goes from its old content to its new by a rename, so a kill leaves each
 * whole; `sweep` then clears up, and the next plan takes it from there.
 */
export async function transact(transaction: Transaction, context: Context): Promise<Committed> {
  const { plan, root, stateFolder } = transaction;
  const steps = [
    ...plan.replacements.map(({ path, fingerprint, backUp }) => ({
      path,
      disposable: backUp ? undefined : fingerprint,
    })),
    ...plan.edits.map(({ path }) => ({ path })),
  ];
  const journal = { id: randomUUID().slice(0, 8), steps, made: missingFolders(steps.map(({ path }) => dirname(path))) };
  const journalFile = join(stateFolder, JOURNAL_NAME);
  writeJournal(journalFile, journal, root);

  const backups: Backup[] = [];
  try {
    const edits = await stageAndCommit(transaction, journal, backups, context);
    return { edits, made: journal.made, backups };
  } finally {
    backups.push(...endTransaction(journalFile, journal, context));
  }
}

export function endTransaction(journalFile: string, journal: Journal, context: Context): Backup[] {
  const backups = sweep(journal, context);
  removeIfEmpty(journal.made);
  rmSync(journalFile, { force: true });
  return backups;
}

/** Whether the disk is still as the plan saw it. */
export function isCurrent({ replacements, edits }: Plan): boolean {
  return replacements.every(isAsSeen) && edits.every(({ path, before }) => sameBytes(readIfPresent(path), before));
}

async function stageAndCommit(
  transaction: Transaction,
  journal: Journal,
  backups: Backup[],
  context: Context,
): Promise<ConfigEdit[]> {
  const { root } = transaction;
  const { replacements, edits } = transaction.plan;
  const places = replacements.map((place, step) => ({
    ...place,
    staged: stagedPath(journal, step, "new"),
    old: stagedPath(journal, step, "old"),
  }));
  const configs = edits.map((edit, index) => ({ ...edit, staged: stagedPath(journal, places.length + index, "new") }));

  for (const stage of new Set(journal.steps.map(({ path }) => stageOf(journal, path))))
    mkdirSync(stage, { recursive: true });
  await stagePlaces(places, transaction.contents);
  places.forEach(carryUserFiles);
  for (const { path, staged, after } of configs) if (after) stageConfig(path, staged, after, isHome(root, context));
  const planConfig = configs.length > 0 ? (await import("./plan-config.ts")).planConfig : undefined;

  const changed = places.find((place) => !isAsSeen(place));
  if (changed) throw changedMeanwhile(changed.path);
  transaction.beforeCommit(journal.id, journal.made);

  const swap = ({ path, staged, old, wanted, carried, fingerprint }: (typeof places)[number]): void => {
    if (fingerprint !== "absent") move(path, old);
    if (wanted !== undefined || carried.length > 0) move(staged, path);
  };
  // Files arrive before the entries that name them, and leave after. Another installer's leave before its records do.
  const isEarly = ({ wanted, isTakenOver }: (typeof places)[number]): boolean => wanted !== undefined || !!isTakenOver;
  places.filter(isEarly).forEach(swap);
  const written = planConfig
    ? configs.map((edit) => commitConfig(edit, planConfig, transaction, backups, context))
    : [];
  places.filter((place) => !isEarly(place)).forEach(swap);
  return written;
}

/** Harnesses rewrite their own files at any time, so each is read once more just before the rename. */
function commitConfig(
  planned: Staged<ConfigEdit>,
  planAgain: (edit: ConfigEdit) => ConfigEdit,
  { force, root }: Transaction,
  backups: Backup[],
  context: Context,
): ConfigEdit {
  const { path, staged } = planned;
  let edit: ConfigEdit = planned;
  for (let reread = 0; reread < MAX_REREADS && (force || !edit.backUp); reread++) {
    if ((edit.backUp || edit.keepsCopy) && exists(path)) backups.push(backUp(context, path, path));
    if (sameBytes(readIfPresent(path), edit.before)) {
      if (edit.after) move(staged, path);
      else rmSync(path, { force: true });
      return edit;
    }
    edit = planAgain(edit);
    rmSync(staged, { force: true });
    if (edit.after) stageConfig(path, staged, edit.after, isHome(root, context));
  }
  throw changedMeanwhile(path);
}

/** A config file that we create in the home must be private: the harness later adds logins, and keeps its mode. */
function isHome(root: string, { home }: Context): boolean {
  return realPathOf(root) === realPathOf(home);
}

function isAsSeen({ path, fingerprint }: { path: string; fingerprint: string }): boolean {
  return fingerprintOf(observe(path)) === fingerprint;
}

function sameBytes(a: Buffer | undefined, b: Buffer | undefined): boolean {
  return a && b ? a.equals(b) : a === b;
}

function missingFolders(folders: readonly string[]): string[] {
  const missing = new Set<string>();
  for (const start of new Set(folders))
    for (let folder = start; !exists(folder); folder = dirname(folder)) missing.add(folder);
  return [...missing];
}

function changedMeanwhile(path: string): SkillociError {
  return new SkillociError("conflict", `${path} changed while skilloci was working, and was left as it is`, {
    hint: "Run the command again.",
  });
}
