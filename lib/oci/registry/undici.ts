// The only file that reaches past undici's public API. Its main module also loads fetch, WebSocket and caches, which
// adds a third to a half to the CPU time of a short command. undici.test.ts fails when the version changes.
import type { Dispatcher, EnvHttpProxyAgent, Agent as PublicAgent } from "undici";
import request from "undici/lib/api/api-request.js";
import Agent from "undici/lib/dispatcher/agent.js";

export function newAgent(options: PublicAgent.Options): Dispatcher {
  return Object.assign(new Agent(options), { request });
}

export async function newProxyAgent(options: EnvHttpProxyAgent.Options): Promise<Dispatcher> {
  const [{ default: ProxyAgent }, { default: connect }] = await Promise.all([
    import("undici/lib/dispatcher/env-http-proxy-agent.js"),
    import("undici/lib/api/api-connect.js"),
  ]);
  const clientFactory = (_: URL, toProxy: object): Dispatcher => Object.assign(new Agent(toProxy), { connect });
  return Object.assign(new ProxyAgent({ ...options, clientFactory }), { request });
}
