import { writeFile, writeFileSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { WRITES_IN_BACKGROUND } from "./runtime.ts";

const MAX_QUEUED_BYTES = 2 * 1024 * 1024;
const BLOCK_BYTES = 4096;

/** Creates many small files. The thread pool takes as many as it keeps up with, and this thread writes the others. */
export class FileWriter {
  readonly #maxQueuedBytes: number;
  #queuedBytes = 0;
  #failure: Error | undefined;
  #onIdle: (() => void) | undefined;

  constructor(inBackground = WRITES_IN_BACKGROUND) {
    this.#maxQueuedBytes = inBackground ? MAX_QUEUED_BYTES : 0;
  }

  /** The caller waits if it gets a promise. An error may be that of an earlier file. */
  create(paths: readonly string[], data: Buffer, mode: number): Promise<void> | undefined {
    if (this.#failure) throw this.#failure;
    // Appending spares Bun a truncation of each file.
    const options = { mode, flag: "ax" };
    let isFull = false;
    for (const path of paths) {
      isFull = this.#queuedBytes >= this.#maxQueuedBytes;
      if (isFull) writeFileSync(path, data, options);
      else this.#queue(path, data, options);
    }
    // Only the event loop learns of the writes that have ended.
    return isFull && this.#queuedBytes > 0 ? setImmediate() : undefined;
  }

  /** Nothing is written once this has settled, so the caller can clear up. */
  async end(): Promise<void> {
    if (this.#queuedBytes > 0) {
      await new Promise<void>((resolve) => {
        this.#onIdle = resolve;
      });
    }
    if (this.#failure) throw this.#failure;
  }

  #queue(path: string, data: Buffer, options: { mode: number; flag: string }): void {
    const cost = data.length + BLOCK_BYTES;
    writeFile(path, data, options, (error) => {
      this.#failure ??= error ?? undefined;
      this.#queuedBytes -= cost;
      if (this.#queuedBytes === 0) this.#onIdle?.();
    });
    this.#queuedBytes += cost;
  }
}
