import { setMaxListeners } from "node:events";
import type { Dispatcher } from "undici";
import type { Context } from "../../context.ts";
import { SkillociError } from "../../errors.ts";
import type { Certificates } from "./certs-d.ts";
import { mayUseProxy, newDispatcher } from "./dispatcher.ts";
import { isUntrusted } from "./failures.ts";
import type { Timing } from "./retry.ts";

/** The operations that met a certificate which Node's own authorities do not cover. */
const needSystemStore = new WeakSet<Context>();

/** One dispatcher for each origin, so that a client certificate goes nowhere else. */
export class Pool {
  readonly #context: Context;
  readonly #timing: Timing;
  readonly #certificatesAt: (url: URL) => Certificates;
  readonly #open = new Map<string, Promise<Dispatcher>>();
  #deadline: AbortSignal | undefined;
  #closed = false;

  constructor(context: Context, timing: Timing, certificatesAt: (url: URL) => Certificates) {
    this.#context = context;
    this.#timing = timing;
    this.#certificatesAt = certificatesAt;
  }

  get isLate(): boolean {
    return this.#deadline?.aborted ?? false;
  }

  /** Parsing the system's authorities costs a short command a fifth of its time, so it waits until they are needed. */
  async request(
    url: URL,
    options: () => Omit<Dispatcher.RequestOptions, "origin" | "path">,
  ): Promise<Dispatcher.ResponseData> {
    const withSystem = needSystemStore.has(this.#context);
    const dispatcher = await this.#dispatcherFor(url, withSystem);
    try {
      return await dispatcher.request({
        origin: url.origin,
        path: url.pathname + url.search,
        signal: this.#deadline,
        ...options(),
      });
    } catch (error) {
      if (withSystem || !isUntrusted(error)) throw error;
      needSystemStore.add(this.#context);
      return this.request(url, options);
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.allSettled([...this.#open.values()].map(async (dispatcher) => (await dispatcher).destroy()));
  }

  #dispatcherFor(url: URL, withSystem: boolean): Promise<Dispatcher> {
    if (this.#context.offline) {
      throw new SkillociError("offline", `This needs ${url.host}${url.pathname}, which is not in the cache`, {
        hint: "Run it once without --offline, or carry the bundle here with `skilloci copy`.",
      });
    }
    // Stops a transfer that was waiting to retry when the operation ended.
    if (this.#closed) throw new SkillociError("unexpected", `The connection to ${url.host} was already closed`);
    const key = `${url.origin} ${withSystem}`;
    const dispatcher = this.#open.get(key) ?? this.#create(url, withSystem);
    this.#open.set(key, dispatcher);
    return dispatcher;
  }

  async #create(url: URL, withSystem: boolean): Promise<Dispatcher> {
    const context = this.#context;
    const { stall, total } = this.#timing;
    if (total !== undefined) {
      this.#deadline ??= AbortSignal.timeout(total);
      // Every socket and request listens to it, and Node warns past ten.
      setMaxListeners(0, this.#deadline);
    }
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
