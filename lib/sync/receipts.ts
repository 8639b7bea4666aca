import { dirname } from "node:path";
import { claimsOf } from "../install/claims.ts";
import type { Desired } from "../install/desired.ts";
import type { ConfigEdit } from "../install/plan-config.ts";
import type { InstalledBundle, Receipt } from "../install/receipt.ts";
import type { DesiredState } from "./compare.ts";
import type { RenderedBundle } from "./render.ts";

export interface Receipts {
  readonly local: Receipt;
  readonly vendor: Receipt;
}

/** The receipts as they will be after the plan is applied. */
export function receiptsAfter(desired: DesiredState, edits: readonly ConfigEdit[], made: readonly string[]): Receipts {
  const { ledger } = desired.state;
  const traces = ledger.traces;
  for (const { path, traceAfter } of edits) {
    if (traceAfter) traces.set(path, traceAfter);
    else traces.delete(path);
  }
  const bundlesAfter = (
    before: Receipt,
    partOf: (bundle: RenderedBundle) => Desired | undefined,
  ): Map<string, InstalledBundle> => {
    const bundles = new Map([...before.bundles].filter(([name]) => !desired.remove.includes(name)));
    for (const [name, claims] of before.bundles) {
      const entries = claims.entries.filter(({ file }) => desired.unreadable?.includes(file));
      if (!bundles.has(name) && entries.length > 0)
        bundles.set(name, { ...claims, folders: new Map(), files: new Map(), entries });
    }
    for (const bundle of desired.install) {
      const part = partOf(bundle);
      if (part) bundles.set(bundle.name, { digest: bundle.digest, signer: bundle.signer, ...claimsOf(part) });
      else if (!bundle.linkedRoot) bundles.delete(bundle.name);
    }
    return bundles;
  };
  // git's own folder is in another place in each worktree, and is no business of a committed receipt.
  const excludeFile = desired.state.tree?.excludeFile;
  const folders = made.filter((folder) => !excludeFile || folder !== dirname(excludeFile));
  return {
    local: {
      harnesses: desired.harnesses,
      bundles: bundlesAfter(ledger.local, ({ desired }) => desired),
      traces,
      made: folders,
    },
    vendor: {
      harnesses: desired.lock.vendor,
      bundles: desired.keepsVendored ? ledger.vendor.bundles : bundlesAfter(ledger.vendor, ({ vendored }) => vendored),
      traces: new Map([...traces].filter(([path]) => path !== excludeFile)),
      made: folders,
    },
  };
}

/** Written ahead of the work. It keeps the old traces too, since any edit may be cut off. */
export function pendingReceipt(desired: DesiredState, { local }: Receipts): Receipt {
  const leaving = desired.state.ledger.owned.filter(([name]) => desired.remove.includes(name));
  const coming = [...local.bundles].filter(([name]) => desired.install.some((bundle) => bundle.name === name));
  const bundles = new Map([...leaving, ...coming]);
  return { ...local, bundles, traces: new Map([...desired.state.ledger.traces, ...local.traces]) };
}
