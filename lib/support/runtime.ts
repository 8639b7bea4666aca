import { existsSync, readFileSync, readSync } from "node:fs";
import { join } from "node:path";

// All that differs between the npm package, which runs on Node, and the binary, which carries Bun.

declare global {
  var SKILLOCI_IS_BINARY: true | undefined;
}

declare const Bun: {
  readonly embeddedFiles: readonly (Blob & { readonly name: string })[];
  gc(synchronously: boolean): void;
  readonly stdin: { arrayBuffer(): Promise<ArrayBuffer> };
  readonly unsafe: { setJITPolicy(scale: number): void };
};

const IS_BINARY = globalThis.SKILLOCI_IS_BINARY === true;

/** Node's `fetch` is all of undici, and slower to load than the part that we use. */
export const HAS_NATIVE_FETCH = IS_BINARY;

/** Bun's thread pool writes a whole file in one step. Node's takes three, and is slower than waiting for the disk. */
export const WRITES_IN_BACKGROUND = IS_BINARY;

const V8_FLAGS = [
  // Node 24 would let the space for short-lived objects grow to 128 MB.
  "--semi-space-growth-factor=1",
  // Optimizing undici's HTTP parser takes more time and memory than one command wins back.
  "--no-wasm-dynamic-tiering",
  "--no-wasm-tier-up",
];

const PIPE_BYTES = 64 * 1024;
const START_UP_MILLISECONDS = 50;
const COLLECT_ABOVE_BYTES = 160 * 1024 * 1024;
const COLLECT_EVERY_BYTES = 16 * 1024 * 1024;
const MEMORY_CHECK_MILLISECONDS = 20;

/** The program, and any first argument, that start this skilloci again. */
export function ownCommand(): [program: string, ...script: string[]] {
  return IS_BINARY ? [process.execPath] : [process.execPath, join(__dirname, "skilloci.cjs")];
}

/** The Node that runs us. The binary is no Node, and cannot run anyone's script. */
export function ownNode(): string | undefined {
  return IS_BINARY ? undefined : process.execPath;
}

/** A file of the npm package's build. */
export function besideOwnScript(name: string): string | undefined {
  return IS_BINARY ? undefined : join(__dirname, name);
}

/** A file that the build carries as it is. */
export async function carriedFile(name: string): Promise<Buffer | undefined> {
  const path = besideOwnScript(name);
  if (path) return existsSync(path) ? readFileSync(path) : undefined;
  const file = Bun.embeddedFiles.find((one) => one.name === name);
  return file && Buffer.from(await file.arrayBuffer());
}

/** All of the standard input. On Bun, setting up `process.stdin` would be a fifth of a hook's time. */
export async function readStandardInput(): Promise<Buffer> {
  if (!IS_BINARY) return process.getBuiltinModule("node:stream/consumers").buffer(process.stdin);
  const chunks: Buffer[] = [];
  try {
    for (;;) {
      const chunk = Buffer.allocUnsafe(PIPE_BYTES);
      const size = readSync(0, chunk);
      if (size === 0) return Buffer.concat(chunks);
      chunks.push(chunk.subarray(0, size));
    }
  } catch {
    // A non-blocking input has nothing yet. Bun can wait for it, at the cost of starting two threads.
    return Buffer.concat([...chunks, Buffer.from(await Bun.stdin.arrayBuffer())]);
  }
}

/** Suits the engine to a command. It has to come first: Node's cached code is valid only for the same flags. */
export function tuneEngine(): void {
  if (IS_BINARY) {
    // The binary starts out slow to compile: see scripts/build-binary.mjs.
    setTimeout(() => Bun.unsafe.setJITPolicy(1), START_UP_MILLISECONDS).unref();
    setInterval(collectIfGrown, MEMORY_CHECK_MILLISECONDS).unref();
    return;
  }
  process.getBuiltinModule("node:v8").setFlagsFromString(V8_FLAGS.join(" "));
  (process.getBuiltinModule("node:module") as { enableCompileCache?: () => void }).enableCompileCache?.();
}

/** The launcher's script sets this for our own engine, and no hook should inherit it. */
export function forgetEngineSetting(): void {
  if (process.env.BUN_JSC_useBaselineJIT === "no") delete process.env.BUN_JSC_useBaselineJIT;
}

let leastResident = 0;

/**
 * Bun lets garbage pile up to several times the live data, and none of its settings stops that.
 * A timer calls this. So does work that handles every file of a bundle without a pause in which the timer could fire.
 */
export function collectIfGrown(): void {
  if (!IS_BINARY) return;
  const resident = process.memoryUsage.rss();
  leastResident = Math.min(leastResident, resident);
  if (resident < Math.max(COLLECT_ABOVE_BYTES, leastResident + COLLECT_EVERY_BYTES)) return;
  Bun.gc(true);
  leastResident = process.memoryUsage.rss();
}
