import { setTimeout as sleep } from "node:timers/promises";
import { SSEClientTransport, StreamableHTTPClientTransport, type Transport } from "@modelcontextprotocol/client";
import type { PinnedServer } from "../bundle/pins/match.ts";
import type { Context } from "../context.ts";
import { platformSpawn } from "../launch/platform-spawn.ts";
import { expander, type PluginFolders, serverCommand } from "../launch/server/command.ts";
import { spawnPart } from "../launch/spawn.ts";
import { mayUseProxy, newDispatcher } from "../oci/registry/dispatcher.ts";
import { HAS_NATIVE_FETCH } from "../support/runtime.ts";
import { ChildTransport } from "./child-transport.ts";

const GOODBYE_MS = 2000;

export async function transportOf(
  bundle: string,
  pinned: PinnedServer,
  folders: PluginFolders,
  context: Context,
  onStderr: (text: string) => void,
  onUnreachable: () => void,
): Promise<Transport> {
  const { name, server } = pinned;
  if (server.type === "stdio") {
    const command = serverCommand(pinned, server, folders, context);
    const spawn = await platformSpawn(context);
    const start = () => spawnPart({ bundle, part: `server:${name}`, purpose: "list", ...command }, spawn);
    return new ChildTransport(start, onStderr);
  }
  if (context.offline) throw new Error("It is remote, and --offline was given");
  const expand = expander(name, folders, context.env);
  const url = new URL(expand(server.url));
  const headers = Object.fromEntries(Object.entries(server.headers).map(([key, value]) => [key, expand(value)]));
  const route = await routeTo(url, context);
  const send: typeof fetch = (to, init) =>
    fetch(to, { ...init, ...route }).catch((error: unknown) => {
      if (!init?.signal?.aborted) onUnreachable();
      throw error;
    });
  const Remote = server.type === "sse" ? SSEClientTransport : ReleasingHttpTransport;
  return new Remote(url, { requestInit: { headers }, fetch: send });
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
