import type { Agent, Dispatcher } from "undici";
import type { Environment } from "../../context.ts";
import { SkillociError } from "../../errors.ts";
import { readIfPresent, textOf } from "../../support/files.ts";
import { isLoopback } from "../reference.ts";

/** Eight transfers, and room for a manifest and a token beside them. */
const CONNECTIONS = 10;

/** As in Docker and other Go tools, loopback never goes through a proxy. */
export function mayUseProxy(url: URL, env: Environment): boolean {
  return !isLoopback(url) && Object.values(proxiesOf(env)).some(Boolean);
}

export async function newDispatcher(
  proxied: boolean,
  env: Environment,
  caFile?: string,
  limits?: { signal: AbortSignal; timeout: number },
): Promise<Dispatcher> {
  const ca = caFile === undefined ? undefined : await authorities(caFile, env);
  const options: Agent.Options = { connections: CONNECTIONS, connect: { ca, ...limits } };
  const { newAgent, newProxyAgent } = await import("./undici.ts");
  if (!proxied) return newAgent(options);
  const { http, https } = proxiesOf(env);
  return newProxyAgent({
    ...options,
    httpProxy: proxyUrl(http, "HTTP_PROXY"),
    httpsProxy: proxyUrl(https, "HTTPS_PROXY"),
    noProxy: env.no_proxy || env.NO_PROXY || "",
    proxyTunnel: false,
    requestTls: { ca, ...limits },
    proxyTls: { ca, ...limits },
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

/** A `ca` option replaces Node's roots and its extra ones, so they are added back. */
async function authorities(caFile: string, env: Environment): Promise<string[]> {
  const pem = textOf(readIfPresent(caFile) ?? Buffer.alloc(0));
  if (!pem.includes("-----BEGIN CERTIFICATE-----")) {
    throw new SkillociError("invalid-input", `${caFile} is missing, or holds no PEM certificate`, {
      hint: "Give a UTF-8 PEM file. Convert a binary one with `openssl x509 -inform der -in FILE -out ca.pem`.",
    });
  }
  const extra = env.NODE_EXTRA_CA_CERTS && readIfPresent(env.NODE_EXTRA_CA_CERTS);
  return [...(await import("node:tls")).rootCertificates, ...(extra ? [textOf(extra)] : []), pem];
}
