import { sha256 } from "../support/digest.ts";
import { hashOf, observe } from "./observe.ts";

export const LISTING_BYTES = 32;

type Listed = readonly [name: string, file: { readonly sha256: string | undefined; readonly executable?: boolean }];

/** One hash of a folder's names, contents and executable bits. */
export function listingHash(files: Iterable<Listed>): string {
  const lines = Array.from(files, ([name, file]) => `${name}\0${file.sha256}${file.executable ? "x" : "-"}\0`);
  return sha256(lines.sort().join(""));
}

/** Undefined for anything but a folder. */
export function listingHashAt(path: string): string | undefined {
  const { kind, items } = observe(path);
  if (kind !== "folder") return undefined;
  return listingHash(
    Array.from(items, ([name, file]) => [name, { sha256: hashOf(file), executable: (file.stats.mode & 0o100) > 0 }]),
  );
}
