import type { Context } from "../../context.ts";
import { SkillociError } from "../../errors.ts";
import type { BlobContent } from "../target.ts";
import { type Certificates, certificatesFor } from "./certs-d.ts";
import { mayUseProxy } from "./dispatcher.ts";
import { networkFailure } from "./failures.ts";
import { Pool, type RawResponse } from "./pool.ts";
import type { Timing } from "./retry.ts";

export interface Request {
  readonly method: "GET" | "HEAD" | "POST" | "PUT";
  readonly url: URL;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: { readonly content: BlobContent; readonly size: number; readonly secret?: boolean };
  /** Says which redirects to follow. Any other is the answer. Default: all. */
  readonly follows?: (status: number, to: URL) => boolean;
}

export interface Response {
  readonly method: Request["method"];
  /** The URL that answered, after any redirect. */
  readonly url: URL;
  readonly status: number;
  /** What was sent to that URL. */
  readonly authorization?: string;
  header(name: string): string | undefined;
  /** Read it or discard it, or its connection stays taken. */
  readonly body: AsyncIterable<Buffer>;
  discard(): Promise<void>;
}

/** The `Authorization` header for one origin, or for each URL. */
type Authorization = { origin: string; value: string } | ((url: URL) => Promise<string | undefined>);

const MAX_REDIRECTS = 10;
export const REDIRECTS = [301, 302, 303, 307, 308];
/** A registry may hash and move a large upload before it answers. */
const UPLOAD_PATIENCE = 10;
/** A reply that brings less in the time that it may stay silent is as good as stalled. */
const LEAST_BYTES_PER_STALL = 8 * 1024;

/** HTTP with redirects. It makes one attempt, and throws `Transient` where another could succeed. */
export class Connection {
  readonly #context: Context;
  readonly #timing: Timing;
  readonly #pool: Pool;

  constructor(
    context: Context,
    caFile: string | undefined,
    timing: Timing,
    certificatesAt = (url: URL): Certificates => certificatesFor(url.host, context),
  ) {
    this.#context = context;
    this.#pool = new Pool(context, timing, (url) => {
      const { authorities, client } = certificatesAt(url);
      return { authorities: caFile ? [caFile, ...authorities] : authorities, client };
    });
    this.#timing = timing;
  }

  /** The authorization is attached hop by hop. */
  async send(request: Request, authorize?: Authorization): Promise<Response> {
    let { url } = request;
    for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
      const authorization =
        typeof authorize === "function" ? await authorize(url) : authorize?.origin === url.origin && authorize.value;
      const response = await this.#hop({
        ...request,
        url,
        headers: { ...request.headers, ...(authorization && { authorization }) },
      });
      const location = REDIRECTS.includes(response.status) && response.header("location");
      const isDeclined =
        location &&
        URL.canParse(location, url.href) &&
        request.follows?.(response.status, new URL(location, url)) === false;
      if (!location || isDeclined) return { ...response, ...(authorization && { authorization }) };
      await response.discard();
      url = nextUrl(location, url);
      if (request.body?.secret && url.origin !== request.url.origin) {
        throw misdirected(request.url, `would send credentials to ${url.origin}`);
      }
    }
    throw misdirected(request.url, `redirects more than ${MAX_REDIRECTS} times`);
  }

  close(): Promise<void> {
    return this.#pool.close();
  }

  async #hop({ method, url, headers, body }: Request): Promise<Response> {
    // A fault in what we are sending is not the network's, and must not be retried as one.
    let sourceFailure: unknown;
    async function* watched(read: () => AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
      try {
        yield* read();
      } catch (error) {
        sourceFailure = error;
        throw error;
      }
    }
    const content = body?.content;
    const explain = (error: unknown): Error =>
      networkFailure(
        this.#pool.isLate ? new Error("it did not answer in time") : error,
        url,
        mayUseProxy(url, this.#context.env),
      );
    try {
      const reply = await this.#pool.request(url, () => ({
        method,
        headers: { "user-agent": "skilloci", ...headers, ...(body && { "content-length": String(body.size) }) },
        body: typeof content === "function" ? watched(content) : content,
        headersTimeout: this.#timing.stall * (body ? UPLOAD_PATIENCE : 1),
        bodyTimeout: this.#timing.stall,
      }));
      return responseOf(method, url, reply, this.#timing, explain);
    } catch (error) {
      throw sourceFailure ?? (error instanceof SkillociError ? error : explain(error));
    }
  }
}

/** Resolves a `Location` or `Link`, which may be relative or on another host, but never a step down from HTTPS. */
export function nextUrl(location: string, from: URL): URL {
  const url = URL.canParse(location, from.href) ? new URL(location, from) : undefined;
  if (url && (url.protocol === "https:" || (url.protocol === "http:" && from.protocol === "http:"))) return url;
  throw misdirected(from, "leads to an address that is not HTTPS");
}

function responseOf(
  method: Request["method"],
  url: URL,
  reply: RawResponse,
  { stall }: Timing,
  explain: (error: unknown) => Error,
): Response {
  async function* body(): AsyncGenerator<Buffer> {
    try {
      yield* unlessDripping(reply.body, stall);
    } catch (error) {
      throw explain(error);
    }
  }
  return { ...reply, method, url, body: body() };
}

/** Only the time spent waiting for the server counts, not the reader's. */
async function* unlessDripping(chunks: AsyncIterable<Buffer>, stall: number): AsyncGenerator<Buffer> {
  let [waited, bytes, since] = [0, 0, performance.now()];
  for await (const chunk of chunks) {
    waited += performance.now() - since;
    bytes += chunk.length;
    if (bytes >= LEAST_BYTES_PER_STALL) [waited, bytes] = [0, 0];
    else if (waited > stall) throw new Error(`it sent only ${bytes} bytes in ${Math.round(waited / 1000)} s`);
    yield chunk;
    since = performance.now();
  }
}

function misdirected(url: URL, reason: string): SkillociError {
  return new SkillociError("registry-error", `${url.origin}${url.pathname} ${reason}`, {
    hint: "The registry, or a proxy in front of it, is set up wrongly. Tell whoever runs it.",
  });
}
