import { setTimeout as sleep } from "node:timers/promises";
import { SSEClientTransport, StreamableHTTPClientTransport, type Transport } from "@modelcontextprotocol/client";
import type { RemoteServer } from "../bundle/model.ts";
import { splitTemplate } from "../bundle/placeholders.ts";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { mayUseProxy, newDispatcher } from "../oci/registry/dispatcher.ts";
import { HAS_NATIVE_FETCH } from "../support/runtime.ts";

const GOODBYE_MS = 2000;

/** The official client's transport. It follows no redirect to another origin, so a token stays with its host. */
export async function remoteTransport(
  server: RemoteServer,
  expand: (template: string) => string,
  context: Context,
  onUnreachable?: () => void,
): Promise<Transport> {
  const address = expand(server.url);
  if (!URL.canParse(address)) throw unusable(server.url, "a URL");
  const url = new URL(address);
  const route = await routeTo(url, context);
  const send: typeof fetch = (to, init) =>
    fetch(to, { ...init, ...route }).catch((error: unknown) => {
      if (!init?.signal?.aborted) onUnreachable?.();
      throw error;
    });
  const Remote = server.type === "sse" ? SSEClientTransport : ReleasingHttpTransport;
  return new Remote(url, { requestInit: { headers: headersOf(server, expand) }, fetch: send });
}

function headersOf({ headers }: RemoteServer, expand: (template: string) => string): Record<string, string> {
  const filled = Object.entries(headers).flatMap(([name, template]) => {
    const [parts, value] = [splitTemplate(template), expand(template)];
    const literal = parts.filter((part) => typeof part === "string");
    // `Bearer ` with no token would be refused where no header is not.
    if (literal.length < parts.length && value === literal.join("")) return [];
    if (/[^\t\x20-\x7e\x80-\xff]/.test(value)) throw unusable(template, "one line of plain text");
    return [[name, value]];
  });
  return Object.fromEntries(filled);
}

/** The template is named, because what it became may hold a secret. */
function unusable(template: string, wanted: string): SkillociError {
  return new SkillociError("invalid-input", `"${template}" does not become ${wanted}`, {
    hint: "Correct the value with `skilloci config`.",
  });
}

/** Node's fetch ignores HTTPS_PROXY. The binary's follows it, even for loopback. */
async function routeTo(url: URL, { env }: Context): Promise<object> {
  if (HAS_NATIVE_FETCH) return mayUseProxy(url, env) ? {} : { proxy: false };
  return mayUseProxy(url, env) ? { dispatcher: await newDispatcher(true, env) } : {};
}

/** The official transport leaves its session open on the server. The specification asks a client to end it. */
class ReleasingHttpTransport extends StreamableHTTPClientTransport {
  override async close(): Promise<void> {
    await Promise.race([this.terminateSession().catch(() => {}), sleep(GOODBYE_MS, undefined, { ref: false })]);
    await super.close();
  }
}
