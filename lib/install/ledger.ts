import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../errors.ts";
import { listIfPresent, readIfPresent, textOf, writeAtomically } from "../support/files.ts";
import type { Claims } from "./claims.ts";
import type { Trace } from "./editors/trace.ts";
import { JOURNAL_NAME } from "./journal.ts";
import { isTicket } from "./lock.ts";
import { EMPTY_RECEIPT, formatReceipt, parseReceipt, type Receipt } from "./receipt.ts";

export const RECEIPT_NAME = "receipt.json";
const VENDOR_NAME = "vendor.json";
const IGNORE_NAME = ".gitignore";
const PENDING = /^pending-[a-f0-9]+\.json$/;

/**
 * The receipts in one state folder: this user's, the committed one of vendored files, and any that an
 * interrupted run wrote ahead of its work. Something is ours if any of them says so.
 */
export class Ledger {
  readonly local: Receipt;
  readonly vendor: Receipt;
  /** Whether a journal lies there: a run is under way, or was cut off. */
  readonly interrupted: boolean;
  /** Whether the folder holds receipts, ignores itself in git, and has nothing else in it. */
  readonly tidy: boolean;
  readonly #pending: ReadonlyMap<string, Receipt>;
  readonly #files: ReadonlyMap<string, Buffer>;
  readonly #folder: string;
  readonly #root: string;

  /** With `copy`, a receipt that is damaged or gone, or has lost a bundle, is made up from that. */
  constructor(folder: string, root: string, copy?: Receipt) {
    [this.#folder, this.#root] = [folder, root];
    const names = listIfPresent(folder);
    this.#files = readReceiptFiles(folder, names);
    const parse = (name: string, bytes: Buffer): Receipt => {
      try {
        return parseReceipt(bytes, join(folder, name), root);
      } catch (error) {
        if (copy && name === RECEIPT_NAME && hasCode(error, "invalid-input")) return copy;
        throw error;
      }
    };
    const receipts = new Map(Array.from(this.#files, ([name, bytes]) => [name, parse(name, bytes)]));
    const local = receipts.get(RECEIPT_NAME) ?? copy ?? EMPTY_RECEIPT;
    this.local = copy ? { ...local, bundles: new Map([...copy.bundles, ...local.bundles]) } : local;
    this.vendor = receipts.get(VENDOR_NAME) ?? EMPTY_RECEIPT;
    this.#pending = new Map([...receipts].filter(([name]) => PENDING.test(name)));
    this.interrupted = names.includes(JOURNAL_NAME);
    this.tidy =
      this.#files.size > 0 ? names.includes(IGNORE_NAME) && names.length === this.#files.size + 1 : !existsSync(folder);
  }

  get #all(): Receipt[] {
    return [this.vendor, this.local, ...this.#pending.values()];
  }

  get hasPending(): boolean {
    return this.#pending.size > 0;
  }

  get owned(): [bundle: string, claims: Claims][] {
    return this.#all.flatMap(({ bundles }) => [...bundles]);
  }

  /** Every folder and file that is ours or holds an entry of ours. */
  get paths(): string[] {
    return this.owned.flatMap(([, { folders, files, entries }]) => [
      ...folders.keys(),
      ...files.keys(),
      ...entries.map(({ file }) => file),
    ]);
  }

  /** Those that this user installed for. The lockfile names the vendored ones. */
  get harnesses(): string[] {
    return [...new Set([this.local, ...this.#pending.values()].flatMap(({ harnesses }) => harnesses))];
  }

  get traces(): Map<string, Trace> {
    return new Map(this.#all.flatMap(({ traces }) => [...traces]));
  }

  get made(): string[] {
    return [...new Set(this.#all.flatMap(({ made }) => made))];
  }

  isCurrent(): boolean {
    const names = listIfPresent(this.#folder);
    const files = readReceiptFiles(this.#folder, names);
    const same =
      files.size === this.#files.size && [...files].every(([name, bytes]) => this.#files.get(name)?.equals(bytes));
    return same && !names.includes(JOURNAL_NAME);
  }

  /** Whether writing these would change nothing. */
  holds(local: Receipt, vendor: Receipt): boolean {
    return !this.hasPending && this.#holdsLocal(local) && this.#holdsVendor(vendor);
  }

  writePending(id: string, receipt: Receipt): void {
    writeAtomically(join(this.#folder, `pending-${id}.json`), formatReceipt(receipt, this.#root));
  }

  /** A pending receipt goes once every bundle in it is `settled`. */
  write(local: Receipt, vendor: Receipt, settled: ReadonlySet<string>, id: string): void {
    if (!this.#holdsVendor(vendor)) this.#replace(VENDOR_NAME, vendor, 2);
    if (!this.#holdsLocal(local)) this.#replace(RECEIPT_NAME, local, 0);
    const done = [...this.#pending].filter(([, { bundles }]) => [...bundles.keys()].every((name) => settled.has(name)));
    for (const name of [...done.map(([file]) => file), `pending-${id}.json`])
      rmSync(join(this.#folder, name), { force: true });
  }

  #holdsLocal(receipt: Receipt): boolean {
    const stored = this.#files.get(RECEIPT_NAME)?.toString();
    if (receipt.bundles.size === 0) return stored === undefined;
    // A first install has nothing to compare with, and a large receipt is costly to format.
    return stored !== undefined && stored === formatReceipt(receipt, this.#root);
  }

  /** Traces differ from one colleague's checkout to the next, and must not change a committed file. */
  #holdsVendor(receipt: Receipt): boolean {
    const gist = ({ harnesses, bundles }: Receipt): string =>
      bundles.size > 0 ? formatReceipt({ ...EMPTY_RECEIPT, harnesses, bundles }, this.#root) : "";
    return gist(this.vendor) === gist(receipt);
  }

  #replace(name: string, receipt: Receipt, indent: number): void {
    if (receipt.bundles.size > 0) writeAtomically(join(this.#folder, name), formatReceipt(receipt, this.#root, indent));
    else rmSync(join(this.#folder, name), { force: true });
  }
}

/** Under the lock: makes the state folder ignore itself in git, or empties it when nothing is left to record. */
export function tidyStateFolder(folder: string): void {
  const names = listIfPresent(folder).filter((name) => name !== IGNORE_NAME && !isTicket(name));
  const leftovers = names.filter((name) => name.endsWith(".tmp"));
  for (const name of leftovers) rmSync(join(folder, name), { force: true });
  const file = join(folder, IGNORE_NAME);
  const rules = ["*", ...(names.includes(VENDOR_NAME) ? [`!${IGNORE_NAME}`, `!${VENDOR_NAME}`] : []), ""].join("\n");
  if (names.length === leftovers.length) rmSync(file, { force: true });
  else if (textOf(readIfPresent(file) ?? Buffer.alloc(0)).replaceAll("\r", "") !== rules) writeAtomically(file, rules);
}

function readReceiptFiles(folder: string, names: readonly string[]): Map<string, Buffer> {
  return new Map(
    names
      .filter((name) => name === RECEIPT_NAME || name === VENDOR_NAME || PENDING.test(name))
      .flatMap((name) => {
        const bytes = readIfPresent(join(folder, name));
        return bytes ? [[name, bytes] as const] : [];
      }),
  );
}
