// A remote server as a stdio server: one JSON-RPC message on each line, passed on unchanged in both directions.
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { JSONRPCMessage } from "@modelcontextprotocol/client";
import { isRecord } from "../support/values.ts";
import { Connection, type Remote, reasonOf } from "./connection.ts";

export { remoteTransport } from "./remote.ts";

export interface Pipe {
  readonly input: Readable;
  readonly output: Writable;
}

const PARSE_ERROR = -32700;
const SERVER_ERROR = -32000;
/** How long replies may still take once the input has ended. */
const DRAIN_MS = 5000;

/** Ends when the input does. A request that cannot be delivered gets an error, so that no harness waits for it. */
export async function bridge(remote: Remote, { input, output }: Pipe): Promise<void> {
  const write = (message: object): boolean => output.write(`${JSON.stringify(message)}\n`);
  output.on("error", () => input.destroy());
  const connection = new Connection(remote, write);
  const open = new Set<Promise<void>>();
  let turn: Promise<void> = Promise.resolve();

  for await (const line of createInterface({ input, crlfDelay: Infinity })) {
    const message = messageIn(line);
    if (!message) {
      if (line.trim()) write({ jsonrpc: "2.0", id: null, error: { code: PARSE_ERROR, message: "Not JSON-RPC" } });
      continue;
    }
    const id = "method" in message && "id" in message ? message.id : undefined;
    const method = "method" in message ? message.method : undefined;
    // An answer to the server's own request may be what the handshake waits for.
    const delivery = (method ? turn : Promise.resolve())
      .then(() => connection.deliver(message))
      .catch((error: unknown) => {
        if (id !== undefined)
          write({ jsonrpc: "2.0", id, error: { code: SERVER_ERROR, message: reasonOf(error, remote) } });
      })
      .finally(() => open.delete(delivery));
    open.add(delivery);
    // Requests run side by side, but only after the handshake.
    if (method === "initialize" || method === "notifications/initialized") turn = delivery;
  }
  await Promise.race([Promise.all(open), sleep(DRAIN_MS, undefined, { ref: false })]);
  await connection.close();
}

function messageIn(line: string): JSONRPCMessage | undefined {
  try {
    const message: unknown = JSON.parse(line);
    return isRecord(message) ? (message as JSONRPCMessage) : undefined;
  } catch {
    return undefined;
  }
}
