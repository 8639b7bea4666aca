// Gives pi a native plugin's MCP servers.
import type { McpServer } from "../lib/bundle/model.ts";
import type { Pi } from "./omp-hooks.ts";
import { fill, mapValues, openPlugin } from "./plugin-runtime.ts";

export default function addServers(pi: Pi): void {
  const plugin = openPlugin<{ servers: [string, McpServer][] }>(import.meta.url);
  const filled = (text: string): string => fill(text, plugin);
  // pi expands $NAME in these values, and runs one that starts with "!".
  const literal = (text: string): string => filled(text).replace(/\$|^!/g, "$$$&");
  for (const [name, server] of plugin.servers) {
    pi.registerMcpServer(
      name,
      server.type === "stdio"
        ? {
            command: filled(server.command),
            args: server.args.map(filled),
            env: mapValues(server.env, literal),
            cwd: server.cwd && filled(server.cwd),
          }
        : { url: filled(server.url), headers: mapValues(server.headers, literal) },
    );
  }
}
