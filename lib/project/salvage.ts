// A clean, a merge or an editor can take a project's lockfile or receipt away. The store has enough to recall a bundle without them.
import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../context.ts";
import { hasCode, SkillociError } from "../errors.ts";
import { RECEIPT_NAME } from "../install/ledger.ts";
import { parseReceipt, type Receipt } from "../install/receipt.ts";
import type { ProjectRecord } from "../store/projects.ts";
import { recordPath, saveRecords } from "../store/records.ts";
import { readIfPresent } from "../support/files.ts";
import { recordedEntry } from "./installed.ts";
import type { Lockfile } from "./lockfile.ts";
import type { State, Workspace } from "./workspace.ts";

export function saveReceiptCopy(context: Context, workspace: Workspace): void {
  const bytes = readIfPresent(join(workspace.stateFolder, RECEIPT_NAME));
  if (bytes) saveRecords(new Map([[copyPath(context, workspace), bytes]]));
  else rmSync(copyPath(context, workspace), { force: true });
}

/** The receipt as skilloci last wrote it, for the bundles that the store still lists there. */
export function receiptCopy(context: Context, workspace: Workspace, project: ProjectRecord): Receipt | undefined {
  const path = copyPath(context, workspace);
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
