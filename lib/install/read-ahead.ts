import type { Boundary } from "./boundary.ts";
import type { DesiredFolder } from "./desired.ts";
import type { Ledger } from "./ledger.ts";
import { LISTING_BYTES, listingHash } from "./listing.ts";
import thread from "./read-ahead-thread.ts?thread";

/** Below this, a thread takes longer to start than the folders do to read. */
const MIN_FOLDERS = 150;
const UNREAD = "0".repeat(2 * LISTING_BYTES);

/** Installed folders, hashed by a second thread while this one works out what they should hold. */
export interface ReadAhead {
  /** True if the folder held exactly these files. False says nothing: the thread may not have come to it. */
  held(folder: string, files: DesiredFolder["files"]): boolean;
  end(): void;
}

export function readAhead({ owned }: Pick<Ledger, "owned">, boundary: Boundary): ReadAhead | undefined {
  const claimed = owned.flatMap(([, claims]) => [...claims.folders.keys()]);
  const folders = claimed.length < MIN_FOLDERS ? undefined : located(claimed, boundary);
  if (!folders) return undefined;
  const hashes = new SharedArrayBuffer(folders.length * LISTING_BYTES);
  const { Worker } = process.getBuiltinModule("node:worker_threads");
  const worker = new Worker(thread, { eval: true, execArgv: [], workerData: { folders, hashes } });
  // The planner reads what is left, and meets the same error.
  worker.on("error", () => {}).unref();
  const slots = Buffer.from(hashes);
  const starts = new Map(folders.map((folder, index) => [folder, index * LISTING_BYTES]));
  return {
    held(folder, files) {
      const start = starts.get(folder);
      // A hash that is half written matches nothing, so no lock is needed.
      const seen = start === undefined ? UNREAD : slots.toString("hex", start, start + LISTING_BYTES);
      return seen !== UNREAD && seen === listingHash(files);
    },
    end: () => void worker.terminate(),
  };
}

/** A receipt may come from a clone. If it leads outside, nothing is read, and the planner says why. */
function located(folders: readonly string[], boundary: Boundary): string[] | undefined {
  try {
    return [...new Set(folders.map((folder) => boundary.locate(folder)))];
  } catch {
    return undefined;
  }
}
