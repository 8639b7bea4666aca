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

interface Outcome {
  readonly harnesses: readonly string[];
  readonly vendorHarnesses: readonly string[];
  readonly edits: readonly ConfigEdit[];
  readonly made: readonly string[];
}

/** The receipts once a wish has come true. */
export function receiptsAfter(wish: DesiredState, { harnesses, vendorHarnesses, edits, made }: Outcome): Receipts {
  const { ledger } = wish.state;
  const traces = ledger.traces;
  for (const { path, traceAfter } of edits) {
    if (traceAfter) traces.set(path, traceAfter);
    else traces.delete(path);
  }
  const bundlesAfter = (
    before: Receipt,
    partOf: (bundle: RenderedBundle) => Desired | undefined,
  ): Map<string, InstalledBundle> => {
    const bundles = new Map([...before.bundles].filter(([name]) => !wish.remove.includes(name)));
    for (const bundle of wish.install) {
      const part = partOf(bundle);
      if (part) bundles.set(bundle.name, { digest: bundle.digest, signer: bundle.signer, ...claimsOf(part) });
      else if (!bundle.linkedRoot) bundles.delete(bundle.name);
    }
    return bundles;
  };
  return {
    local: { harnesses, bundles: bundlesAfter(ledger.local, ({ desired }) => desired), traces, made },
    vendor: {
      harnesses: vendorHarnesses,
      bundles: bundlesAfter(ledger.vendor, ({ vendored }) => vendored),
      traces,
      made,
    },
  };
}

/** Written ahead of the work. It keeps the old traces too, since any edit may be cut off. */
export function pendingReceipt(wish: DesiredState, { local }: Receipts): Receipt {
  const leaving = wish.state.ledger.owned.filter(([name]) => wish.remove.includes(name));
  const coming = [...local.bundles].filter(([name]) => wish.install.some((bundle) => bundle.name === name));
  const bundles = new Map([...leaving, ...coming]);
  return { ...local, bundles, traces: new Map([...wish.state.ledger.traces, ...local.traces]) };
}
