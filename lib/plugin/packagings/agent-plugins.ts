import { REMOTE } from "../../harness/profiles/shared.ts";
import type { JsonObject } from "../../support/json.ts";
import { type Packaging, shellWord } from "../packaging.ts";
import { PLUGIN_STDIO, serverEntries } from "../servers.ts";
import { omitAll } from "./common.ts";
import { omitHook } from "./hooks.ts";

const SCHEMAS = "https://agent-plugins.org/schemas/1.0.0";
const SERVERS = {
  stdio: { type: "stdio", ...PLUGIN_STDIO },
  http: { type: "streamable-http", ...REMOTE },
  sse: { type: "sse", ...REMOTE },
  plugin: { root: "${PLUGIN_ROOT}", data: "${PLUGIN_DATA}" },
};

export const agentPlugins: Packaging = {
  id: "agent-plugins",
  manifest: "plugin.json",
  authored: ["mcp.json"],
  flatSkills: true,

  build(draft) {
    draft.json("plugin.json", { $schema: `${SCHEMAS}/plugin.schema.json`, ...draft.metadata });
    const entries = Object.entries(serverEntries(draft, SERVERS));
    const mcpServers = Object.fromEntries(entries.map(([name, entry]) => [name, withRelativePaths(entry)]));
    if (Object.keys(draft.bundle.components.mcpServers).length > 0) {
      draft.json("mcp.json", { $schema: `${SCHEMAS}/mcp.schema.json`, mcpServers });
    }

    const { hooks, router } = draft.bundle.components;
    omitAll(draft, "commands");
    omitAll(draft, "agents");
    for (const hook of hooks) omitHook(draft, hook, "the format has no hooks");
    if (router) draft.omit("The router text", `the format has no always-on text, so ${router} is an ordinary skill`);
  },

  install: (dir) => [`qwen extensions install ${shellWord(dir)}`, `copilot plugin install ${shellWord(dir)}`],
};

/** Variables do not expand in `command`, and a relative `cwd` has to say that it is one. */
function withRelativePaths(entry: JsonObject): object {
  const { command, cwd } = entry;
  if (typeof command !== "string") return entry;
  const folder = typeof cwd === "string" && !/^(\.\/|\$\{)/.test(cwd) ? `./${cwd}` : cwd;
  return { ...entry, command: command.replace("${PLUGIN_ROOT}/", "./"), cwd: folder };
}
