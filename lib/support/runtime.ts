import { join } from "node:path";

// All that differs between the npm package, which runs on Node, and the binary, which carries Bun.

declare global {
  var SKILLOCI_IS_BINARY: true | undefined;
}

const IS_BINARY = globalThis.SKILLOCI_IS_BINARY === true;

/** Node's `fetch` is all of undici, and slower to load than the part that we use. */
export const HAS_NATIVE_FETCH = IS_BINARY;

const V8_FLAGS = [
  // Node 24 would let the space for short-lived objects grow to 128 MB.
  "--semi-space-growth-factor=1",
  // Optimizing undici's HTTP parser takes more time and memory than one command wins back.
  "--no-wasm-dynamic-tiering",
  "--no-wasm-tier-up",
];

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

/** Suits Node to a command that ends soon. It has to come first: cached code is valid only for the same flags. */
export function tuneEngine(): void {
  if (IS_BINARY) return;
  process.getBuiltinModule("node:v8").setFlagsFromString(V8_FLAGS.join(" "));
  (process.getBuiltinModule("node:module") as { enableCompileCache?: () => void }).enableCompileCache?.();
}
