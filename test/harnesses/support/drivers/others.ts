import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { sha256 } from "../../../../lib/support/digest.ts";
import { listIfPresent } from "../../../../lib/support/files.ts";
import { mergeConfig } from "../config.ts";

export const gemini = {
  prepare({ home, env, model }) {
    Object.assign(env, { GOOGLE_GEMINI_BASE_URL: model.url, GEMINI_API_KEY: "dummy", GEMINI_CLI_NO_RELAUNCH: "true" });
    mergeConfig(home, ".gemini/settings.json", {
      security: { auth: { selectedType: "gemini-api-key" } },
      privacy: { usageStatisticsEnabled: false },
    });
  },
  approve({ home, project }) {
    mergeConfig(home, ".gemini/trustedFolders.json", { [project]: "TRUST_FOLDER" });
    // As its interface records a yes to a project's subagent.
    const folder = join(project, ".gemini/agents");
    const agents = listIfPresent(folder).map((file) => [
      basename(file, ".md"),
      sha256(readFileSync(join(folder, file))),
    ]);
    mergeConfig(home, ".gemini/acknowledgments/agents.json", { [project]: Object.fromEntries(agents) });
  },
  ask: (prompt) => ["-m", "gemini-2.5-flash", "--approval-mode", "yolo", "-p", prompt],
};

export const qwen = {
  prepare({ env, model }) {
    Object.assign(env, { OPENAI_BASE_URL: `${model.url}/v1`, OPENAI_API_KEY: "dummy", OPENAI_MODEL: "mock" });
    // In the background it gives a remote server only five seconds, which a busy machine may miss.
    env.QWEN_CODE_LEGACY_MCP_BLOCKING = "1";
  },
  approve: ({ cli }) => cli(["mcp", "approve", "--all"]),
  // Not --yolo, which also connects servers that nobody approved.
  ask: (prompt) => ["-p", prompt, "--allowed-tools", "run_shell_command"],
  useTools: (prompt) => ["-p", prompt, "--yolo"],
};

export const copilot = {
  prepare({ env, model }) {
    Object.assign(env, {
      COPILOT_OFFLINE: "true",
      COPILOT_PROVIDER_BASE_URL: `${model.url}/v1`,
      COPILOT_MODEL: "mock",
    });
  },
  approve: ({ home, project }) => mergeConfig(home, ".copilot/config.json", { trustedFolders: [project] }),
  ask: (prompt) => ["-p", prompt, "-s", "--allow-all-tools"],
};

export const droid = {
  prepare({ home, env, model }) {
    Object.assign(env, { FACTORY_DROID_AUTO_UPDATE_ENABLED: "false" });
    const mock = {
      model: "mock",
      displayName: "mock",
      baseUrl: `${model.url}/v1`,
      apiKey: "dummy",
      provider: "generic-chat-completion-api",
    };
    mergeConfig(home, ".factory/settings.json", { customModels: [mock] });
  },
  ask: (prompt) => ["exec", "-m", "custom:mock-0", "--auto", "high", prompt],
};

export const kimi = {
  prepare({ env, model }) {
    Object.assign(env, {
      KIMI_MODEL_NAME: "mock",
      KIMI_MODEL_PROVIDER_TYPE: "openai",
      KIMI_MODEL_BASE_URL: `${model.url}/v1`,
      KIMI_MODEL_API_KEY: "dummy",
    });
  },
  approve({ home, project }) {
    const key = `wd_${basename(project).toLowerCase()}_${sha256(project).slice(0, 12)}`;
    mergeConfig(home, `.kimi-code/workspace-trust/${key}`, { root: project, trustedAt: 1 });
  },
  ask: (prompt) => ["-p", prompt],
};

export const grok = {
  prepare({ home, model }) {
    const mock = { model: "mock", base_url: `${model.url}/v1`, api_key: "dummy", context_window: 128_000 };
    mergeConfig(home, ".grok/config.toml", { model: { mock } });
  },
  approve: ({ cli }) => cli(["--trust", "inspect"]),
  ask: (prompt) => ["-m", "mock", "--always-approve", "-p", prompt],
};
