import type { JSONRPCMessage, JSONRPCRequest, RequestId, Transport } from "@modelcontextprotocol/client";
import { SkillociError } from "../errors.ts";

export interface Remote {
  readonly name: string;
  /** What to do when it refuses the token. */
  readonly hint: string;
  /** Each call reads the settings anew. */
  connect(): Promise<Transport>;
}

/** The token has run out, or the server has forgotten the session. In both cases it did not carry the request out. */
const RENEWED_ON = [401, 404];
const OWN_ID = "skilloci-handshake";

/** A session with a remote server, which is opened again when it has expired. A harness does that only for its own. */
export class Connection {
  readonly #remote: Remote;
  readonly #forward: (message: JSONRPCMessage) => void;
  readonly #waiting = new Map<RequestId, (reply?: JSONRPCMessage) => void>();
  readonly #opened: Transport[] = [];
  #transport: Promise<Transport> | undefined;
  #handshake: JSONRPCRequest | undefined;

  constructor(remote: Remote, forward: (message: JSONRPCMessage) => void) {
    this.#remote = remote;
    this.#forward = forward;
  }

  /** For a request, it resolves once the reply is forwarded. */
  async deliver(message: JSONRPCMessage): Promise<void> {
    const isHandshake = isRequest(message) && message.method === "initialize";
    if ("method" in message && message.method === "notifications/cancelled")
      this.#waiting.get(message.params?.requestId as RequestId)?.();
    const used = this.#current();
    const transport = await used;
    await this.#exchange(transport, message).catch(async (error: unknown) => {
      if (isHandshake || !isRequest(message) || !RENEWED_ON.includes(statusOf(error))) throw error;
      if (this.#transport === used) this.#transport = undefined;
      await this.#exchange(await this.#current(), message);
    });
    if (isHandshake) this.#handshake = message;
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#opened.map((transport) => transport.close()));
  }

  #current(): Promise<Transport> {
    this.#transport ??= this.#open().catch((error: unknown) => {
      this.#transport = undefined;
      throw error;
    });
    return this.#transport;
  }

  async #open(): Promise<Transport> {
    const transport = await this.#remote.connect();
    this.#opened.push(transport);
    transport.onmessage = (message) => {
      const id = "method" in message ? undefined : message.id;
      if (id !== OWN_ID) this.#forward(message);
      if (id !== undefined) this.#waiting.get(id)?.(message);
    };
    await transport.start().catch(async (error: unknown) => {
      await transport.close();
      throw error;
    });
    if (this.#handshake) {
      await this.#exchange(transport, { ...this.#handshake, id: OWN_ID });
      await transport.send({ jsonrpc: "2.0", method: "notifications/initialized" });
    }
    return transport;
  }

  async #exchange(transport: Transport, message: JSONRPCMessage): Promise<void> {
    if (!isRequest(message)) return transport.send(message);
    const stream = new AbortController();
    const reply = await new Promise<JSONRPCMessage | undefined>((resolve, reject) => {
      this.#waiting.set(message.id, resolve);
      const onRequestStreamEnd = (): void => reject(new Error("The stream ended before the reply"));
      transport.send(message, { onRequestStreamEnd, requestSignal: stream.signal }).catch(reject);
    }).finally(() => this.#waiting.delete(message.id));
    if (!reply) stream.abort();
    const version = message.method === "initialize" && reply && "result" in reply && reply.result.protocolVersion;
    if (typeof version === "string") transport.setProtocolVersion?.(version);
  }
}

/** Only a status or a code is passed on: the words of a server or of `fetch` may repeat the token. */
export function reasonOf(error: unknown, { name, hint }: Remote): string {
  if (error instanceof SkillociError) return `${error.message}. ${error.hint ?? ""}`;
  const status = statusOf(error);
  if (status === 401 || status === 403) return `The MCP server ${name} refused the login (HTTP ${status}). ${hint}`;
  if (status >= 300) return `The MCP server ${name} answered with HTTP ${status}`;
  const code: unknown = Reflect.get(Object(Reflect.get(Object(error), "cause") ?? error), "code");
  return `The MCP server ${name} did not answer${typeof code === "string" ? ` (${code})` : ""}`;
}

function statusOf(error: unknown): number {
  const { status, code } = Object(error) as { status?: unknown; code?: unknown };
  return Number(status ?? code);
}

function isRequest(message: JSONRPCMessage): message is JSONRPCRequest {
  return "method" in message && "id" in message;
}
