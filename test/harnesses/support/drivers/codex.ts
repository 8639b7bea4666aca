import { mergeConfig } from "../config.ts";

const CONFIG = ".codex/config.toml";

export const codex = {
  prepare({ home, model }) {
    mergeConfig(home, CONFIG, {
      analytics: { enabled: false },
      model: "mock",
      model_provider: "mock",
      model_providers: { mock: { name: "mock", base_url: `${model.url}/v1`, wire_api: "responses" } },
    });
  },

  async approve({ home, project, converse }) {
    mergeConfig(home, CONFIG, { projects: { [project]: { trust_level: "trusted" } } });
    const { result } = await converse(
      ["app-server"],
      [
        [{ id: 1, method: "initialize", params: { clientInfo: { name: "test", version: "1" } } }, ({ id }) => id === 1],
        [{ method: "initialized" }],
        [{ id: 2, method: "hooks/list", params: { cwds: [project] } }, ({ id }) => id === 2],
      ],
    );
    for (const hook of result.data.flatMap(({ hooks }) => hooks)) {
      // A plugin's hook also has the hash of the plugin's files.
      const [trusted_hash, trusted_content_hash] = hook.currentHash.split("/");
      mergeConfig(home, CONFIG, { hooks: { state: { [hook.key]: { trusted_hash, trusted_content_hash } } } });
    }
  },

  // Codex's own sandbox cannot start inside the tests' namespace.
  ask: (prompt) => ["exec", "--sandbox", "danger-full-access", prompt],
  // Only a model that it knows is offered the patch tool.
  useTools: (prompt) => ["exec", "--model", "gpt-5.5", "--dangerously-bypass-approvals-and-sandbox", prompt],

  compact({ cli, model }) {
    Object.assign(model, { nextCall: `echo '${model.nextText}'`, nextTokens: 90_000 });
    return cli(["-c", "model_auto_compact_token_limit=50000", ...codex.ask("Say hello.")]);
  },
};
