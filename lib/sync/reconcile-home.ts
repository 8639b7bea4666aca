import type { Context } from "../context.ts";
import { mergeTraces } from "../install/editors/trace.ts";
import { Ledger } from "../install/ledger.ts";
import { exclusively } from "../project/project.ts";
import type { Workspace } from "../project/workspace.ts";
import type { WriteOptions } from "./apply.ts";
import { type FollowState, type ReceiptPlace, type Reconciled, reconcile } from "./reconcile.ts";

/** Reconciles entries in the user's own settings, where global bundles keep entries too. */
export function reconcileInHome<Decided extends Pick<FollowState, "desired" | "harnesses">>(
  place: ReceiptPlace,
  global: Workspace,
  options: WriteOptions,
  context: Context,
  decide: (ledger: Ledger, installed: Ledger) => Promise<Decided>,
): Promise<Reconciled<Decided>> {
  const work = async (): Promise<Reconciled<Decided>> => {
    const installed = new Ledger(global.stateFolder, global.root);
    const result = await reconcile(place, options, context, async (ledger) => ({
      ...(await decide(ledger, installed)),
      owned: ledger.owned.map(([, claims]) => claims),
      traces: mergeTraces(ledger.traces, installed.traces),
      made: [...ledger.made, ...installed.made],
    }));
    const { changes, traces, made } = result;
    // Each writer of a file needs the others' traces to restore its original bytes.
    if (!options.dryRun && changes.length > 0)
      installed.write({ ...installed.local, traces, made }, installed.vendor, new Set(), "");
    return result;
  };
  return options.dryRun ? work() : exclusively(global, context, work);
}
