// A clean, a merge or an editor can take a project's lockfile or receipt away. The store has enough to recall a bundle without them.
import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../context.ts";
import { hasCode, SkillociError } from "../errors.ts";
import { Ledger, RECEIPT_NAME } from "../install/ledger.ts";
import { EMPTY_RECEIPT, parseReceipt, type Receipt } from "../install/receipt.ts";
import type { ProjectRecord } from "../store/projects.ts";
import { recordPath, saveRecords } from "../store/records.ts";
import { readIfPresent } from "../support/files.ts";
import { inferredReceipt } from "./inferred-receipt.ts";
import { recordedEntry } from "./installed.ts";
import type { Lockfile } from "./lockfile.ts";
import type { State, Workspace } from "./workspace.ts";

export function saveReceiptCopy(context: Context, workspace: Workspace): void {
  const bytes = readIfPresent(join(workspace.stateFolder, RECEIPT_NAME));
  if (bytes) saveRecords(new Map([[copyPath(context, workspace), bytes]]));
  else rmSync(copyPath(context, workspace), { force: true });
}

/** The project's receipts. What they lack comes from the store's copy or, if there is none, from the files. */
export function salvagedLedger(
  context: Context,
  workspace: Workspace,
  project: ProjectRecord,
): Pick<State, "ledger" | "inferred"> {
  const { stateFolder, root } = workspace;
  const copy = receiptAt(copyPath(context, workspace), workspace, project);
  const ledger = new Ledger(stateFolder, root, copy ?? (project.bundles.size > 0 ? EMPTY_RECEIPT : undefined));
  const lost = new Map([...project.bundles].filter(([name]) => !ledger.owned.some(([owner]) => owner === name)));
  if (copy || lost.size === 0) return { ledger };
  const inferred = inferredReceipt(context, workspace, { ...project, bundles: lost });
  const bundles = new Map([...inferred.bundles, ...ledger.local.bundles]);
  return { ledger: new Ledger(stateFolder, root, { ...inferred, bundles }), inferred: [...lost.keys()] };
}

/** The receipt as skilloci last wrote it, for the bundles that the store still lists there. */
function receiptAt(path: string, workspace: Workspace, project: ProjectRecord): Receipt | undefined {
  const bytes = readIfPresent(path);
  try {
    const receipt = bytes && parseReceipt(bytes, path, workspace.root);
    return (
      receipt && { ...receipt, bundles: new Map([...receipt.bundles].filter(([name]) => project.bundles.has(name))) }
    );
  } catch (error) {
    if (hasCode(error, "invalid-input", "unsupported-format")) return undefined;
    throw error;
  }
}

/** The lockfile or, if it cannot be read, the entries that were installed from it. */
export function lockOrRecorded(
  read: () => Lockfile,
  context: Context,
  state: State,
): Pick<State, "lock" | "lockProblem"> {
  try {
    return { lock: read() };
  } catch (error) {
    if (!(error instanceof SkillociError)) throw error;
    const bundles = new Map(
      [...state.project.bundles.keys()].flatMap((name) => {
        const entry = recordedEntry(context, state, name);
        return entry ? [[name, entry] as const] : [];
      }),
    );
    return { lock: { bundles, vendor: state.ledger.vendor.harnesses }, lockProblem: error.message };
  }
}

function copyPath(context: Context, { folder }: Workspace): string {
  return recordPath(context, "accepted", `receipt in ${folder}`);
}
