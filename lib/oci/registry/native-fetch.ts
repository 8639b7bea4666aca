import type { Environment } from "../../context.ts";
import { collect } from "../read.ts";
import type { Exchange, RawResponse } from "./pool.ts";

/** The runtime holds a whole body in memory, so larger ones are left to undici, which streams them. */
const MAX_BODY_BYTES = 8 * 1024 * 1024;

/** The runtime would follow these variables by rules of its own. */
export function namesNoProxy(env: Environment): boolean {
  return !Object.entries(env).some(([name, value]) => value && /^(https?|all)_proxy$/i.test(name));
}

/**
 * One plain exchange through the binary's own HTTP client, which needs no loading and works on another core.
 * Undefined where undici has to do it: that streams, knows private authorities, and tells why a connection failed.
 */
export async function fetchNatively(url: URL, exchange: Exchange, end: AbortSignal): Promise<RawResponse | undefined> {
  const { method, headers, headersTimeout, bodyTimeout } = exchange;
  if (Number(headers["content-length"] ?? 0) > MAX_BODY_BYTES) return undefined;
  const body =
    exchange.body && Symbol.asyncIterator in exchange.body
      ? await collect(exchange.body as AsyncIterable<Buffer>, MAX_BODY_BYTES, "An upload")
      : exchange.body;

  const stop = new AbortController();
  const signal = AbortSignal.any([stop.signal, end]);
  const within = async <Result>(milliseconds: number, work: Promise<Result>): Promise<Result> => {
    const timer = setTimeout(() => stop.abort(), milliseconds);
    try {
      return await work;
    } catch (cause) {
      const [code, message] = signal.aborted
        ? ["ETIMEDOUT", "it did not answer in time"]
        : ["ECONNRESET", "it was cut off"];
      throw Object.assign(new Error(message, { cause }), { code });
    } finally {
      clearTimeout(timer);
    }
  };

  // Digests are of the bytes as served.
  const options = { method, headers, body, signal, redirect: "manual", decompress: false } as const;
  const response = await within(headersTimeout, fetch(url, options)).catch((error: unknown) => {
    if (signal.aborted) throw error;
  });
  if (!response) return undefined;
  if (method === "GET" && Number(response.headers.get("content-length")) > MAX_BODY_BYTES) return void stop.abort();

  async function* chunks(stream: Response["body"]): AsyncGenerator<Buffer> {
    const reader = stream?.getReader();
    let isWhole = !reader;
    try {
      while (reader && !isWhole) {
        const { done, value } = await within(bodyTimeout, reader.read());
        isWhole = done;
        if (value) yield Buffer.from(value.buffer, value.byteOffset, value.byteLength);
      }
    } finally {
      if (!isWhole) stop.abort();
    }
  }
  return {
    status: response.status,
    header: (name) => response.headers.get(name) || undefined,
    body: chunks(response.body),
    discard: async () => response.body?.cancel().catch(() => {}),
  };
}
