import { dirname, join } from "node:path";
import { listOf } from "../../support/values.ts";
import { type FoundSetting, readManagedFiles } from "../files.ts";
import type { ManagedHarness } from "../model.ts";

const FILES: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/GeminiCli/settings.json",
  win32: "C:\\ProgramData\\gemini-cli\\settings.json",
};

export const gemini: ManagedHarness = {
  id: "gemini",
  unseen: "the admin controls of the management console",
  needsTrust: true,
  exported: (hooks) => ({ path: "etc/gemini-cli/settings.json", document: { hooksConfig: { enabled: true }, hooks } }),

  async read({ platform, env }) {
    const system = env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || (FILES[platform] ?? "/etc/gemini-cli/settings.json");
    const defaults = env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(dirname(system), "system-defaults.json");
    const found = await readManagedFiles("gemini", [defaults, system]);
    const switches: Readonly<Record<string, string>> = {
      skills: "skills.enabled",
      agents: "experimental.enableAgents",
    };
    return {
      ...found,
      allHooks: found.is("hooksConfig.enabled", false),
      component: (component) => (switches[component] ? found.is(switches[component], false) : undefined),
      server({ name }) {
        const lists = ({ value }: FoundSetting): boolean =>
          listOf(value).some((one) => String(one).trim().toLowerCase() === name.toLowerCase());
        return found.all("mcp.excluded").find(lists) ?? found.all("mcp.allowed").find((list) => !lists(list));
      },
    };
  },
};
