import type { Dispatcher } from "undici";
import type { Context, Environment } from "../../context.ts";
import { SkillociError } from "../../errors.ts";
import { isLoopback } from "../reference.ts";
import type { Certificates } from "./certs-d.ts";

/** Options for `net.connect` or `tls.connect`. */
interface Sockets {
  readonly server?: object;
  readonly proxy?: object;
}

interface Limits {
  /** Closes every socket. */
  readonly signal: AbortSignal;
  /** For connecting, in milliseconds. */
  readonly timeout: number;
}

/** Eight transfers, and room for a manifest and a token beside them. */
const CONNECTIONS = 10;

/** As in Docker and other Go tools, loopback never goes through a proxy. */
export function mayUseProxy(url: URL, env: Environment): boolean {
  return !isLoopback(url) && Object.values(proxiesOf(env)).some(Boolean);
}

export async function newDispatcher(
  proxied: boolean,
  env: Environment,
  { server, proxy }: Sockets = {},
): Promise<Dispatcher> {
  const { newAgent, newProxyAgent } = await import("./undici.ts");
  const options = { connections: CONNECTIONS, connect: server };
  if (!proxied) return newAgent(options);
  const { http, https } = proxiesOf(env);
  return newProxyAgent({
    ...options,
    httpProxy: proxyUrl(http, "HTTP_PROXY"),
    httpsProxy: proxyUrl(https, "HTTPS_PROXY"),
    noProxy: env.no_proxy || env.NO_PROXY || "",
    proxyTunnel: false,
    requestTls: server,
    proxyTls: proxy,
  });
}

/** For one origin alone, so that a client certificate goes nowhere else. */
export async function dispatcherTo(
  url: URL,
  certificates: Certificates,
  context: Context,
  limits?: Limits,
): Promise<Dispatcher> {
  const { env } = context;
  const socket = async (secure: boolean, files: Certificates): Promise<object> => ({
    ...limits,
    secureContext: secure ? (await import("./tls.ts")).secureContextFor(files, context) : undefined,
  });
  const proxied = mayUseProxy(url, env);
  const secureProxy = proxied && Object.values(proxiesOf(env)).some((address) => /^https:/i.test(address ?? ""));
  return newDispatcher(proxied, env, {
    server: await socket(url.protocol === "https:", certificates),
    proxy: await socket(secureProxy, { authorities: certificates.authorities }),
  });
}

function proxiesOf(env: Environment): { http?: string; https?: string } {
  return { http: env.http_proxy || env.HTTP_PROXY, https: env.https_proxy || env.HTTPS_PROXY };
}

function proxyUrl(text: string | undefined, variable: string): string {
  if (!text) return "";
  const url = text.includes("://") ? text : `http://${text}`;
  if (URL.canParse(url) && /^https?:/i.test(url)) return url;
  // The value is not shown, since it may hold a password.
  throw new SkillociError("invalid-input", `${variable} is not an HTTP or HTTPS URL`, {
    hint: "Write it as http://proxy.example.com:3128, with any password percent-encoded.",
  });
}
