import { type Packaging, shellWord } from "../packaging.ts";
import { fitServers } from "../servers.ts";
import { byName, omitAll, plainEntry } from "./common.ts";
import { describeHook } from "./hooks.ts";

const SCHEMAS = "https://agent-plugins.org/schemas/1.0.0";

export const agentPlugins: Packaging = {
  id: "agent-plugins",
  manifest: "plugin.json",
  authored: ["mcp.json"],
  flatSkills: true,

  build(draft) {
    draft.json("plugin.json", { $schema: `${SCHEMAS}/plugin.schema.json`, ...draft.metadata });
    const servers = fitServers(draft, { root: "${PLUGIN_ROOT}", data: "${PLUGIN_DATA}" });
    const mcpServers = byName(servers, ({ server }) => {
      const entry = { type: server.type === "http" ? "streamable-http" : server.type, ...plainEntry(server) };
      if (server.type !== "stdio") return entry;
      // Variables do not expand in `command`, and a relative `cwd` has to say that it is one.
      const cwd = server.cwd && (/^(\.\/|\$\{)/.test(server.cwd) ? server.cwd : `./${server.cwd}`);
      return { ...entry, command: server.command.replace("${PLUGIN_ROOT}/", "./"), cwd };
    });
    if (Object.keys(draft.bundle.components.mcpServers).length > 0) {
      draft.json("mcp.json", { $schema: `${SCHEMAS}/mcp.schema.json`, mcpServers });
    }

    const { hooks, router } = draft.bundle.components;
    omitAll(draft, "commands");
    omitAll(draft, "agents");
    for (const hook of hooks) draft.omit(describeHook(hook), "the format has no hooks");
    if (router) draft.omit("The router text", `the format has no always-on text, so ${router} is an ordinary skill`);
  },

  install: (dir) => [`qwen extensions install ${shellWord(dir)}`, `copilot plugin install ${shellWord(dir)}`],
};
