import type { Dispatcher } from "undici";
import type { Environment } from "../../context.ts";
import { SkillociError } from "../../errors.ts";
import { isLoopback } from "../reference.ts";

/** Options for `net.connect` or `tls.connect`. */
interface Sockets {
  readonly server?: object;
  readonly proxy?: object;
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
