import type { Context } from "../../context.ts";
import type { SkillociError } from "../../errors.ts";
import type { Credential } from "../credentials/credential.ts";
import { MAX_MANIFEST_BYTES } from "../manifest.ts";
import { collect } from "../read.ts";
import { isLoopback, splitRepository } from "../reference.ts";
import type { HostSettings } from "../settings.ts";
import { Authenticator } from "./auth.ts";
import { sendAuthorized } from "./authorized.ts";
import { type Certificates, certificatesFor } from "./certs-d.ts";
import { pullScopesOf } from "./challenge.ts";
import { Connection, type Request, type Response } from "./connection.ts";
import { clean, errorsOf, type HttpReply, isDenial, refusal, throwIfTransient } from "./failures.ts";
import { TIMING, type Timing, withRetries } from "./retry.ts";
import { MAX_TOKEN_REPLY_BYTES } from "./token.ts";

export interface ClientOptions extends HostSettings {
  readonly write?: boolean;
  /** Default: the stored one. */
  readonly credential?: Credential;
  readonly timing?: Timing;
}

export interface RegistryCall extends Request {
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
  readonly #authElsewhere = new Map<string, Authenticator>();
  /** The registry and its token service. */
  readonly #ownOrigins = new Set<string>();
  readonly #warned = new Set<string>();

  constructor(repository: string, context: Context, options: ClientOptions) {
    const { host, path } = splitRepository(repository);
    const own = certificatesFor(host, context);
    this.timing = options.timing ?? TIMING;
    this.origin = originOf(host, { ...options, caFile: options.caFile ?? own.authorities[0] ?? own.client?.cert });
    this.#ownOrigins.add(this.origin.origin);
    this.#path = path;
    this.#context = context;
    const certificatesAt = (url: URL): Certificates => {
      const theirs: Certificates =
        url.origin === this.origin.origin ? { authorities: [] } : certificatesFor(url.host, context);
      const client = theirs.client ?? (this.#ownOrigins.has(url.origin) ? own.client : undefined);
      return { authorities: [...own.authorities, ...theirs.authorities], client };
    };
    this.#connection = new Connection(context, options.caFile, this.timing, certificatesAt);
    const helperTimeout = this.timing.total === undefined ? undefined : this.timing.stall;
    this.#auth = new Authenticator({
      host,
      origin: this.origin,
      scopes: path ? [`repository:${path}:${options.write ? "pull,push" : "pull"}`] : [],
      findCredential: async () =>
        options.credential ??
        (await import("../credentials/find.ts")).findCredential(repository, context, helperTimeout),
      ask: (request, value) => {
        this.#ownOrigins.add(request.url.origin);
        return this.#askForToken(request, value);
      },
    });
  }

  url(endpoint: string): URL {
    return new URL(`/v2/${this.#path ? `${this.#path}/` : ""}${endpoint}`, this.origin);
  }

  /** The whole reply, whatever its status, after any retries. */
  call(call: RegistryCall): Promise<HttpReply> {
    return withRetries(this.timing, async () => this.read(await this.open(call), call.maxBytes));
  }

  /** One attempt. */
  async open(call: RegistryCall): Promise<Response> {
    const response = await sendAuthorized(call, {
      connection: this.#connection,
      authenticatorFor: (url) => (url.origin === this.origin.origin ? this.#auth : this.#anonymousAt(url)),
      scopesFor: (url) => (url.origin === this.origin.origin ? call.scopes : pullScopesOf(url)),
      read: (denial) => this.read(denial),
    });
    if (response.url.origin === this.origin.origin) this.#showWarnings(response);
    return response;
  }

  /** Throws `Transient` for a status that may pass. */
  async read(response: Response, maxBytes = MAX_MANIFEST_BYTES): Promise<HttpReply> {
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
  refusal(
    reply: HttpReply,
    hint = "Check that the host is an OCI registry, and the repository's name.",
  ): SkillociError {
    if (reply.url.origin !== this.origin.origin) {
      const advice = `${this.origin.host} sent the request there. Check that your network allows it, or tell whoever runs the registry.`;
      return refusal(reply, advice, "registry-error");
    }
    // This is how Go and nginx answer plain HTTP on a TLS port.
    if (reply.status === 400 && this.origin.protocol === "http:" && !errorsOf(reply)) {
      return refusal(reply, "If it uses TLS, pass --ca-file FILE, or set `plainHttp: false` for it in config.yaml.");
    }
    return refusal(reply, isDenial(reply.status) ? this.#auth.hint : hint);
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  /** A host that the registry redirects to may hand out tokens of its own. It gets no credentials. */
  #anonymousAt({ host, origin }: URL): Authenticator {
    const auth =
      this.#authElsewhere.get(origin) ??
      new Authenticator({ host, origin: new URL(origin), scopes: [], ask: (request) => this.#askForToken(request) });
    this.#authElsewhere.set(origin, auth);
    return auth;
  }

  #askForToken(request: Request, value?: string): Promise<HttpReply> {
    const authorize = value ? { origin: request.url.origin, value } : undefined;
    return withRetries(this.timing, async () =>
      this.read(await this.#connection.send(request, authorize), MAX_TOKEN_REPLY_BYTES),
    );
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

export function originOf(host: string, { plainHttp, caFile }: HostSettings): URL {
  const server = host === "docker.io" ? "registry-1.docker.io" : host;
  const secure = new URL(`https://${server}`);
  return (plainHttp ?? (isLoopback(secure) && !caFile)) ? new URL(`http://${server}`) : secure;
}
