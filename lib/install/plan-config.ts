import { readIfPresent } from "../support/files.ts";
import { labelOf, slotOf } from "./claims.ts";
import type { ConfigEntry } from "./desired.ts";
import { type Difference, isConflict, type Problem } from "./difference.ts";
import { editEntries, inspectEntries } from "./editors/edit.ts";
import type { Trace } from "./editors/trace.ts";
import { type BundleEntry, findStrays, isSameEntry, type Search } from "./strays.ts";

/** A file of the user's in which we own some entries. */
export interface Config {
  readonly path: string;
  readonly wanted: readonly BundleEntry[];
  readonly owned: readonly BundleEntry[];
  /** The entries of bundles that this plan leaves alone. */
  readonly kept: readonly BundleEntry[];
  readonly searches?: readonly Search[];
  readonly trace: Trace | undefined;
  /** Some of `owned` are another installer's entries. */
  readonly isTakenOver?: boolean;
}

export interface ConfigEdit extends Config {
  readonly differences: readonly Difference[];
  readonly before: Buffer | undefined;
  /** Undefined: the file, which we created, goes. */
  readonly after: Buffer | undefined;
  readonly traceAfter: Trace | undefined;
  /** It changes something of the user's, which takes `force`. */
  readonly backUp: boolean;
  /** It replaces something of ours that no receipt describes, so a copy is kept in case it was edited. */
  readonly keepsCopy: boolean;
}

export function planConfig(config: Config): ConfigEdit {
  const { path, wanted, owned, trace } = config;
  const before = readIfPresent(path);
  const states = inspectEntries(
    before,
    [...wanted, ...owned].map(({ entry }) => entry),
    path,
  );
  const claims = owned.map((claim, index) => ({
    ...claim,
    slot: slotOf(claim.entry),
    state: states[wanted.length + index],
  }));
  const differences: Difference[] = [];
  const [add, remove]: [ConfigEntry[], ConfigEntry[]] = [[], []];
  const note = ({ bundle, entry }: BundleEntry, problem: Problem): void => {
    // A list of files to ignore is worked out afresh each time, and holds nothing to lose.
    const isDerived = entry.format === "gitignore" && problem === "modified";
    differences.push({ bundle, path, entry: labelOf(entry), problem: isDerived ? "outdated" : problem });
  };

  const strays = findStrays(before, path, config.searches ?? [], [...wanted, ...owned, ...config.kept], owned);
  let keepsCopy = strays.length > 0 || config.isTakenOver === true;
  for (const stray of strays) {
    const slot = slotOf(stray.entry);
    if (!stray.edited) claims.push({ ...stray, slot, state: "same" });
    else if (!claims.some((claim) => claim.slot === slot)) {
      note(stray, "modified");
      remove.push(stray.entry);
    }
  }

  for (const [index, item] of wanted.entries()) {
    if (states[index] === "same") continue;
    const earlier = claims.filter(({ slot }) => slot === slotOf(item.entry));
    if (states[index] === "absent") note(item, "missing");
    else if (earlier.some(({ state }) => state === "same")) note(item, "outdated");
    else if (earlier.length > 0) note(item, "modified");
    else if ("at" in item.entry) note(item, "in-the-way");
    else {
      // Its markers say that a block is ours.
      note(item, "outdated");
      keepsCopy = true;
    }
    add.push(item.entry);
  }

  const settled = new Set(wanted.map(({ entry }) => slotOf(entry)));
  for (const claim of claims) {
    if (settled.has(claim.slot) || claim.state === "absent") continue;
    if (wanted.some(({ entry }) => isSameEntry(entry, claim.entry))) continue;
    settled.add(claim.slot);
    note(claim, claims.some(({ slot, state }) => slot === claim.slot && state === "same") ? "stale" : "modified");
    remove.push(claim.entry);
  }

  const edited =
    differences.length > 0 ? editEntries({ bytes: before, trace }, { remove, add }, path) : { bytes: before, trace };
  return {
    ...config,
    differences,
    before,
    after: edited.bytes,
    traceAfter: edited.trace,
    backUp: differences.some(isConflict),
    keepsCopy,
  };
}
