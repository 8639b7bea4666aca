import { dirname, join, parse } from "node:path";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import type { Backup } from "../install/backup.ts";
import { Boundary } from "../install/boundary.ts";
import { type Claims, claimsOf } from "../install/claims.ts";
import type { Desired, DesiredFile } from "../install/desired.ts";
import { describeDifference, isConflict } from "../install/difference.ts";
import { JOURNAL_NAME, readJournal, removeIfEmpty } from "../install/journal.ts";
import { Ledger, tidyStateFolder } from "../install/ledger.ts";
import { withLock } from "../install/lock.ts";
import { type Plan, plan } from "../install/plan.ts";
import { EMPTY_RECEIPT, type Receipt } from "../install/receipt.ts";
import { endTransaction, transact } from "../install/transaction.ts";
import { sha256 } from "../support/digest.ts";
import { realPathOf } from "../support/files.ts";
import type { WriteOptions } from "./apply.ts";
import { type Change, changesOf } from "./outcome.ts";

/** `follow` and the dispatch entries keep receipts of their own, apart from those of bundles, in a folder that no clone can supply. */
export interface ReceiptPlace {
  readonly root: string;
  readonly stateFolder: string;
}

/** What had to be created for the entries, in files and as folders, and is still there. */
export type Traces = Pick<Receipt, "traces" | "made">;

export interface FollowState extends Traces {
  readonly desired: Desired;
  readonly harnesses: readonly string[];
  readonly owned: readonly Claims[];
}

export interface Reconciled<Decided> extends Traces {
  readonly following: Decided;
  readonly changes: readonly Change[];
  readonly backups: readonly Backup[];
}

/** The planner wants a bundle's name as the owner of each entry. This is the name for those of no bundle. */
const OWNER = "follow";

/** Plans what `decide` asks for and, under the folder's lock, writes it in one transaction. */
export async function reconcile<Decided extends FollowState>(
  place: ReceiptPlace,
  { dryRun = false, force = false }: WriteOptions,
  context: Context,
  decide: (ledger: Ledger) => Promise<Decided>,
): Promise<Reconciled<Decided>> {
  const { root, stateFolder } = place;
  const look = async (): Promise<Reconciled<Decided>> => {
    const ledger = new Ledger(stateFolder, root);
    const following = await decide(ledger);
    const planned = await planFollowing(following, force);
    const written = dryRun
      ? { backups: [], traces: following.traces, made: following.made }
      : await write(place, ledger, following, planned, force, context);
    return { following, changes: changesOf(planned), ...written };
  };
  if (dryRun) return look();
  try {
    return await withLock(stateFolder, context, async () => {
      const file = join(stateFolder, JOURNAL_NAME);
      const journal = readJournal(file, root, new Boundary([root, parse(root).root]));
      if (journal) endTransaction(file, journal, context);
      return look().finally(() => tidyStateFolder(stateFolder));
    });
  } finally {
    removeIfEmpty([stateFolder]);
  }
}

async function planFollowing({ desired, owned, traces }: FollowState, force: boolean): Promise<Plan> {
  // No path here comes from a bundle or a clone, so each may be written where it really is.
  const folders = [claimsOf(desired), ...owned].flatMap(({ files, entries }) => [
    ...[...files.keys()].map((path) => dirname(path)),
    ...entries.map(({ file }) => dirname(realPathOf(file))),
  ]);
  const planned = await plan({
    desired: new Map([[OWNER, desired]]),
    owned: owned.map((claims) => [OWNER, claims]),
    boundary: new Boundary(folders),
    ...{ traces, force, modes: false },
  });
  const conflicts = force ? [] : planned.differences.filter(isConflict);
  if (conflicts.length === 0) return planned;
  throw new SkillociError("conflict", "Going on would overwrite or delete something of yours, so nothing was changed", {
    details: conflicts.map((conflict) => describeDifference(conflict, (path) => path)),
    hint: "Undo that edit, or add --force to back it up and go on.",
  });
}

async function write(
  place: ReceiptPlace,
  ledger: Ledger,
  { desired, harnesses, traces, made: madeBefore }: FollowState,
  planned: Plan,
  force: boolean,
  context: Context,
): Promise<Traces & { backups: readonly Backup[] }> {
  const claims = new Map([[OWNER, claimsOf(desired)]]);
  const receiptAfter = (edits: Plan["edits"], made: readonly string[]): Receipt => {
    const after = new Map(traces);
    for (const { path, traceAfter } of edits) traceAfter ? after.set(path, traceAfter) : after.delete(path);
    return { harnesses, bundles: claims, traces: after, made };
  };
  let id = "";
  const { edits, made, backups } = await transact(
    {
      ...{ ...place, plan: planned, force },
      // Our files bring their own bytes.
      contents: new Map([[OWNER, async () => {}]]),
      beforeCommit(transactionId, folders) {
        id = transactionId;
        const pending = receiptAfter(planned.edits, [...madeBefore, ...folders]);
        ledger.writePending(id, { ...pending, traces: new Map([...traces, ...pending.traces]) });
      },
    },
    context,
  );
  const receipt = receiptAfter(edits, removeIfEmpty([...madeBefore, ...made]));
  const isOff = desired.files.length + desired.entries.length === 0;
  ledger.write(isOff ? EMPTY_RECEIPT : receipt, EMPTY_RECEIPT, new Set([OWNER]), id);
  return { backups, traces: receipt.traces, made: receipt.made };
}

export function ownFile(path: string, text: string): DesiredFile {
  const from = Buffer.from(text);
  return { path, size: from.length, sha256: sha256(from), from };
}
