import { setMaxListeners } from "node:events";
import type { Dispatcher } from "undici";
import type { Context } from "../../context.ts";
import { SkillociError } from "../../errors.ts";
import { HAS_NATIVE_FETCH } from "../../support/runtime.ts";
import type { Certificates } from "./certs-d.ts";
import { mayUseProxy, newDispatcher } from "./dispatcher.ts";
import { isUntrusted } from "./failures.ts";
import { fetchNatively, namesNoProxy } from "./native-fetch.ts";
import type { Timing } from "./retry.ts";

/** One request, with no redirect or retry. Times are in milliseconds. */
export interface Exchange {
  readonly method: "GET" | "HEAD" | "POST" | "PUT";
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: Uint8Array | AsyncIterable<Uint8Array>;
  readonly headersTimeout: number;
  readonly bodyTimeout: number;
}

export interface RawResponse {
  readonly status: number;
  header(name: string): string | undefined;
  readonly body: AsyncIterable<Buffer>;
  discard(): Promise<void>;
}

const LONGEST_DISCARD_MS = 1000;

/** The operations that met a certificate which Node's own authorities do not cover. */
const needSystemStore = new WeakSet<Context>();

/** One dispatcher for each origin, so that a client certificate goes nowhere else. */
export class Pool {
  readonly #context: Context;
  readonly #timing: Timing;
  readonly #certificatesAt: (url: URL) => Certificates;
  readonly #open = new Map<string, Promise<Dispatcher>>();
  #deadline: AbortSignal | undefined;
  readonly #closing = new AbortController();

  constructor(context: Context, timing: Timing, certificatesAt: (url: URL) => Certificates) {
    this.#context = context;
    this.#timing = timing;
    this.#certificatesAt = certificatesAt;
  }

  get isLate(): boolean {
    return this.#deadline?.aborted ?? false;
  }

  async request(url: URL, exchange: () => Exchange): Promise<RawResponse> {
    this.#requireOpen(url);
    const reply =
      this.#isPlain(url) &&
      (await fetchNatively(
        url,
        exchange(),
        AbortSignal.any([this.#closing.signal, ...(this.#deadline ? [this.#deadline] : [])]),
      ));
    return reply || this.#dispatch(url, exchange);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled([...this.#open.values()].map(async (dispatcher) => (await dispatcher).destroy()));
  }

  #isPlain(url: URL): boolean {
    if (!HAS_NATIVE_FETCH || needSystemStore.has(this.#context) || !namesNoProxy(this.#context.env)) return false;
    if (url.protocol === "http:") return true;
    const { authorities, client } = this.#certificatesAt(url);
    return authorities.length === 0 && !client;
  }

  /** Parsing the system's authorities costs a short command a fifth of its time, so it waits until they are needed. */
  async #dispatch(url: URL, exchange: () => Exchange): Promise<RawResponse> {
    const withSystem = needSystemStore.has(this.#context);
    const dispatcher = await this.#dispatcherFor(url, withSystem);
    const { body: content, ...options } = exchange();
    try {
      const { statusCode, headers, body } = await dispatcher.request({
        ...{ origin: url.origin, path: url.pathname + url.search, signal: this.#deadline, ...options },
        // undici takes an async iterable, though its types do not say so.
        body: content as Uint8Array | undefined,
        // undici would otherwise close the connection after each HEAD.
        reset: false,
      });
      body.on("error", () => {});
      const header = (name: string): string | undefined => [headers[name] ?? []].flat().join(", ") || undefined;
      // Reading it to its end keeps the connection, which is not worth a wait.
      const discard = (): Promise<void> => {
        const timer = setTimeout(() => body.destroy(), LONGEST_DISCARD_MS);
        return body
          .dump()
          .catch(() => {})
          .finally(() => clearTimeout(timer));
      };
      return { status: statusCode, header, body, discard };
    } catch (error) {
      if (withSystem || !isUntrusted(error)) throw error;
      needSystemStore.add(this.#context);
      return this.#dispatch(url, exchange);
    }
  }

  #requireOpen(url: URL): void {
    if (this.#context.offline) {
      throw new SkillociError("offline", `This needs ${url.host}${url.pathname}, which is not in the cache`, {
        hint: "Run it once without --offline, or carry the bundle here with `skilloci copy`.",
      });
    }
    // Stops a transfer that was waiting to retry when the operation ended.
    if (this.#closing.signal.aborted)
      throw new SkillociError("unexpected", `The connection to ${url.host} was already closed`);
    const { total } = this.#timing;
    if (total !== undefined) {
      this.#deadline ??= AbortSignal.timeout(total);
      // Every socket and request listens to it, and Node warns past ten.
      setMaxListeners(0, this.#deadline);
    }
  }

  #dispatcherFor(url: URL, withSystem: boolean): Promise<Dispatcher> {
    this.#requireOpen(url);
    const key = `${url.origin} ${withSystem}`;
    const dispatcher = this.#open.get(key) ?? this.#create(url, withSystem);
    this.#open.set(key, dispatcher);
    return dispatcher;
  }

  async #create(url: URL, withSystem: boolean): Promise<Dispatcher> {
    const context = this.#context;
    const { stall } = this.#timing;
    const socket = async (files: Certificates): Promise<object> => ({
      ...(this.#deadline && { signal: this.#deadline, timeout: stall }),
      ...((withSystem || files.authorities.length > 0 || files.client) && {
        secureContext: (await import("./tls.ts")).secureContextFor(files, context),
      }),
    });
    const certificates = this.#certificatesAt(url);
    const proxied = mayUseProxy(url, context.env);
    const proxy = proxied ? await socket({ authorities: certificates.authorities }) : undefined;
    return newDispatcher(proxied, context.env, { server: await socket(certificates), proxy });
  }
}
