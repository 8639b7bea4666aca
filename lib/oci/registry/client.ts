import type { Context } from "../../context.ts";
import type { SkillociError } from "../../errors.ts";
import type { Credential } from "../credentials/credential.ts";
import { MAX_MANIFEST_BYTES } from "../manifest.ts";
import { collect } from "../read.ts";
import { isLoopback, splitRepository } from "../reference.ts";
import type { HostSettings } from "../settings.ts";
import { Authenticator } from "./auth.ts";
import { Connection, type Request, type Response } from "./connection.ts";
import { clean, errorsOf, isDenial, type Reply, refusal, throwIfTransient } from "./failures.ts";
import { TIMING, type Timing, withRetries } from "./retry.ts";
import { MAX_TOKEN_REPLY_BYTES } from "./token.ts";

export interface ClientOptions extends HostSettings {
  readonly write?: boolean;
  /** Default: the stored one. */
  readonly credential?: Credential;
  readonly timing?: Timing;
}

export interface Call extends Request {
  /** Beyond this repository's own. */
  readonly scopes?: readonly string[];
  readonly maxBytes?: number;
}

const MAX_ERROR_BYTES = 64 * 1024;

/** Authorized requests to one repository, or to a bare host. */
export class Client {
  readonly timing: Timing;
  readonly origin: URL;
  readonly #path: string;
  readonly #context: Context;
  readonly #connection: Connection;
  readonly #auth: Authenticator;
  readonly #warned = new Set<string>();

  constructor(repository: string, context: Context, options: ClientOptions) {
    const { host, path } = splitRepository(repository);
    this.timing = options.timing ?? TIMING;
    this.origin = originOf(host, options);
    this.#path = path;
    this.#context = context;
    this.#connection = new Connection(context, options.caFile, this.timing);
    this.#auth = new Authenticator({
      host,
      origin: this.origin,
      scopes: path ? [`repository:${path}:${options.write ? "pull,push" : "pull"}`] : [],
      findCredential: async () =>
        options.credential ??
        (await import("../credentials/find.ts")).findCredential(
          repository,
          context,
          this.timing.total === undefined ? undefined : this.timing.stall,
        ),
      ask: (request, value) =>
        withRetries(this.timing, async () => {
          const response = await this.#connection.send(
            request,
            value ? { origin: request.url.origin, value } : undefined,
          );
          return this.read(response, MAX_TOKEN_REPLY_BYTES);
        }),
    });
  }

  url(endpoint: string): URL {
    return new URL(`/v2/${this.#path ? `${this.#path}/` : ""}${endpoint}`, this.origin);
  }

  /** The whole reply, whatever its status, after any retries. */
  call(call: Call): Promise<Reply> {
    return withRetries(this.timing, async () => this.read(await this.open(call), call.maxBytes));
  }

  /** One attempt. It answers the first challenge, and renews a refused token once. */
  async open(call: Call): Promise<Response> {
    let renewed = false;
    let value = await this.#auth.header(call.scopes);
    for (;;) {
      const response = await this.#connection.send(call, value ? { origin: this.origin.origin, value } : undefined);
      const ours = response.url.origin === this.origin.origin;
      if (ours) this.#showWarnings(response);
      if (response.status !== 401 || !ours || renewed) return response;
      if (!this.#auth.challenged(response.header("www-authenticate"), value, call.scopes)) return response;
      // Read now, since the token service may need this connection.
      const denial = await this.read(response);
      renewed = value !== undefined;
      value = await this.#auth.header(call.scopes);
      if (value === undefined) return { ...response, body: only(denial.bytes) };
    }
  }

  /** Throws `Transient` for a status that may pass. */
  async read(response: Response, maxBytes = MAX_MANIFEST_BYTES): Promise<Reply> {
    const { method, url, status, header, body } = response;
    const bytes =
      status < 300
        ? await collect(body, maxBytes, `The reply from ${url.host}${url.pathname}`)
        : await this.#reason(body);
    const reply = { method, url, status, header, bytes };
    throwIfTransient(reply);
    return reply;
  }

  /** The error for a reply that the caller cannot use. */
  refusal(reply: Reply, hint = "Check that the host is an OCI registry, and the repository's name."): SkillociError {
    if (reply.url.origin !== this.origin.origin) {
      const advice = `${this.origin.host} sent the request there. Check that your network allows it, or tell whoever runs the registry.`;
      return refusal(reply, advice, "registry-error");
    }
    // So Go and nginx answer plain HTTP on a TLS port.
    if (reply.status === 400 && this.origin.protocol === "http:" && !errorsOf(reply)) {
      return refusal(reply, "If it uses TLS, pass --ca-file FILE, or set `plainHttp: false` for it in config.yaml.");
    }
    return refusal(reply, isDenial(reply.status) ? this.#auth.hint : hint);
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  /** The start of an error's body, without any secret that it echoes. */
  async #reason(body: AsyncIterable<Buffer>): Promise<Buffer> {
    const parts: Buffer[] = [];
    let size = 0;
    for await (const chunk of body) {
      parts.push(chunk);
      size += chunk.length;
      if (size > MAX_ERROR_BYTES) break;
    }
    return Buffer.from(this.#redact(Buffer.concat(parts).toString()));
  }

  #showWarnings(response: Response): void {
    for (const [, text = ""] of response.header("warning")?.matchAll(/299 - "((?:[^"\\]|\\.)*)"/g) ?? []) {
      if (!this.#warned.has(text)) this.#context.warn(`${this.origin.host} says: ${clean(this.#redact(text))}`);
      this.#warned.add(text);
    }
  }

  #redact(text: string): string {
    return [...this.#auth.secrets].reduce((rest, secret) => rest.replaceAll(secret, "***"), text);
  }
}

/** Throws unless the registry accepts the credential in `options`, or asks for none. */
export async function checkLogin(host: string, context: Context, options: ClientOptions): Promise<void> {
  const client = new Client(host, context, options);
  try {
    const reply = await client.call({ method: "GET", url: client.url("") });
    if (reply.status !== 200) throw client.refusal(reply, "Check that the host is an OCI registry.");
  } finally {
    await client.close();
  }
}

export function originOf(host: string, { plainHttp, caFile }: HostSettings): URL {
  const server = host === "docker.io" ? "registry-1.docker.io" : host;
  const secure = new URL(`https://${server}`);
  return (plainHttp ?? (isLoopback(secure) && !caFile)) ? new URL(`http://${server}`) : secure;
}

async function* only(bytes: Buffer): AsyncGenerator<Buffer> {
  yield bytes;
}
