import { mergeConfig, readConfig } from "../config.ts";

export const claude = {
  prepare({ env, model }) {
    Object.assign(env, {
      ANTHROPIC_BASE_URL: model.url,
      ENABLE_TOOL_SEARCH: "false",
      ANTHROPIC_API_KEY: "dummy",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    });
  },

  approve({ home, project }) {
    const enabledMcpjsonServers = Object.keys(readConfig(project, ".mcp.json").mcpServers ?? {});
    mergeConfig(home, ".claude.json", {
      projects: { [project]: { hasTrustDialogAccepted: true, enabledMcpjsonServers } },
    });
  },

  ask: (prompt) => ["-p", prompt, "--allowedTools", "Bash", "--permission-mode", "default"],
  useTools: (prompt) => [
    ...claude.ask(prompt),
    "--allowedTools",
    "Write",
    "Read",
    "mcp__my_db",
    "mcp__plugin_kit_my_db",
  ],

  async compact({ cli }) {
    await cli(["-p", "Say hello."]);
    await cli(["-p", "-c", "/compact"]);
    return cli(["-p", "-c", "Carry on."]);
  },
};
