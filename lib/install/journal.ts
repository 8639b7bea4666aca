import { lstatSync, readdirSync, rmdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import * as v from "valibot";
import type { Context } from "../context.ts";
import { hasCode } from "../errors.ts";
import { move, readIfPresent, removeTree, writeAtomically } from "../support/files.ts";
import { parseJson } from "../support/validate.ts";
import { type Backup, backUp } from "./backup.ts";
import type { Boundary } from "./boundary.ts";
import { fingerprintOf, observe } from "./observe.ts";
import { portablePath } from "./receipt.ts";

export const JOURNAL_NAME = "journal.json";

const journalSchema = v.object({
  id: v.pipe(v.string(), v.regex(/^[a-f0-9]{8,32}$/)),
  /** Each path that may be replaced. What stood there is deleted only if it still has the fingerprint `disposable`. */
  steps: v.array(v.object({ path: v.string(), disposable: v.optional(v.string()) })),
  /** Folders made for the transaction. */
  made: v.array(v.string()),
});

/** Every path that an interrupted transaction could leave behind. It is written before any of them exists. */
export type Journal = v.InferOutput<typeof journalSchema>;

/** Beside the destination, so that a rename never crosses a file system. No harness looks into a dot-folder. */
export function stageOf({ id }: Journal, path: string): string {
  return join(dirname(path), `.skilloci-${id}`);
}

export function stagedPath(journal: Journal, step: number, role: "new" | "old" | "gone"): string {
  return join(stageOf(journal, journal.steps[step]?.path ?? ""), `${role}-${step}`);
}

export function writeJournal(file: string, { id, steps, made }: Journal, root: string): void {
  const stored = steps.map((step) => ({ ...step, path: portablePath(root, step.path) }));
  writeAtomically(file, JSON.stringify({ id, steps: stored, made: made.map((path) => portablePath(root, path)) }));
}

/** The journal may come from a cloned repository, so every path in it has to pass the boundary. */
export function readJournal(file: string, root: string, boundary: Boundary): Journal | undefined {
  const bytes = readIfPresent(file);
  if (!bytes) return undefined;
  const { id, steps, made } = parseJson(journalSchema, bytes, {
    what: file,
    hint: "Delete it, then run the command again.",
  });
  const locate = (path: string): string => boundary.locate(resolve(root, path));
  return { id, steps: steps.map((step) => ({ ...step, path: locate(step.path) })), made: made.map(locate) };
}

/** Ends a transaction at whatever point it reached. It can be killed and run again. */
export function sweep(journal: Journal, context: Context): Backup[] {
  const stages = new Set(journal.steps.map(({ path }) => stageOf(journal, path)));
  for (const stage of stages) if (!lstatSync(stage, { throwIfNoEntry: false })?.isDirectory()) stages.delete(stage);
  const left = new Set([...stages].flatMap((stage) => readdirSync(stage).map((name) => join(stage, name))));

  const backups: Backup[] = [];
  for (const [step, { path, disposable }] of journal.steps.entries()) {
    const old = stagedPath(journal, step, "old");
    if (!left.has(old)) continue;
    if (!exists(path) && exists(stagedPath(journal, step, "new"))) {
      move(old, path);
      continue;
    }
    if (fingerprintOf(observe(old)) !== disposable) backups.push(backUp(context, old, path));
    // Renamed first, so that a half-deleted copy is never taken for the user's work.
    move(old, stagedPath(journal, step, "gone"));
  }
  for (const stage of stages) removeTree(stage);
  return backups;
}

/** Returns the folders that stay because something is in them. */
export function removeIfEmpty(folders: readonly string[]): string[] {
  return folders
    .toSorted((a, b) => b.length - a.length)
    .filter((folder) => {
      try {
        rmdirSync(folder);
        return false;
      } catch (error) {
        return !hasCode(error, "ENOENT", "ENOTDIR");
      }
    });
}

export function exists(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}
