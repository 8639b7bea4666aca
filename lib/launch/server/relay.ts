import type { Pipe } from "../../mcp/bridge.ts";
import type { ChildProcess } from "../spawn.ts";

const LAST_OUTPUT_MS = 500;

/** Joins a server to the relay's pipe. Call the result once it has exited, to wait for the last of its output. */
export function joinChild({ stdin, stdout }: ChildProcess, { input, output }: Pipe): () => Promise<void> {
  if (stdin) input.pipe(stdin.on("error", () => {}));
  stdout?.on("error", () => {}).pipe(output.on("error", () => stdout.destroy()));
  return async () => {
    input.destroy();
    if (!stdout || stdout.destroyed) return;
    // A process that the server left behind may hold its output open.
    const timer = setInterval(() => output.writableNeedDrain || stdout.destroy(), LAST_OUTPUT_MS);
    await new Promise((resolve) => stdout.once("close", resolve));
    clearInterval(timer);
  };
}
