import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import type { ChildProcess } from "../launch/spawn.ts";

const LAST_OUTPUT_MS = 200;
const EXIT_WAIT_MS = 2000;

/** MCP over a child's stdio. The official transport would start the server itself, and only launch/spawn.ts may. */
export class ChildTransport implements Transport {
  onclose?: Transport["onclose"];
  onerror?: Transport["onerror"];
  onmessage?: Transport["onmessage"];
  readonly #spawn: () => ChildProcess;
  readonly #onStderr: (text: string) => void;
  readonly #buffer = new ReadBuffer();
  #child?: ChildProcess;

  constructor(spawn: () => ChildProcess, onStderr: (text: string) => void) {
    this.#spawn = spawn;
    this.#onStderr = onStderr;
  }

  async start(): Promise<void> {
    const child = this.#spawn();
    this.#child = child;
    for (const source of [child, child.stdin, child.stdout]) source?.on("error", (error) => this.onerror?.(error));
    child.stderr?.setEncoding("utf8").on("data", this.#onStderr);
    child.stdout?.on("data", (chunk: Buffer) => this.#receive(chunk));
    // A process that the server started may hold the pipes open, which would keep ours from ending.
    const release = (): void => {
      for (const pipe of child.stdio) pipe?.destroy();
    };
    child.on("exit", () => setTimeout(release, LAST_OUTPUT_MS).unref());
    child.on("close", () => {
      this.#child = undefined;
      this.onclose?.();
    });
    await once(child, "spawn");
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if (!this.#child) throw new Error("Not connected");
    this.#child.stdin?.write(serializeMessage(message));
  }

  /** In the specification's order: close its input, then SIGTERM, then SIGKILL. */
  async close(): Promise<void> {
    const child = this.#child;
    if (!child) return;
    const closed = new Promise((resolve) => child.once("close", resolve));
    child.stdin?.end();
    for (const signal of ["SIGTERM", "SIGKILL"] as const) {
      await Promise.race([closed, sleep(EXIT_WAIT_MS, undefined, { ref: false })]);
      if (this.#child) child.kill(signal);
    }
  }

  #receive(chunk: Buffer): void {
    try {
      this.#buffer.append(chunk);
    } catch (error) {
      this.onerror?.(error as Error);
      void this.close();
    }
    for (;;) {
      try {
        const message = this.#buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch (error) {
        this.onerror?.(error as Error);
      }
    }
  }
}
