import { KIMI_HOOKS } from "../../harness/profiles/hooks/kimi.ts";
import { kimi as profile } from "../../harness/profiles/kimi.ts";
import { COMMANDS } from "../../harness/profiles/shared.ts";
import { type Packaging, SUPPORT, unlessEmpty } from "../packaging.ts";
import { addPromptFolder, contextText } from "../prompts.ts";
import { PLUGIN_STDIO, serverEntries } from "../servers.ts";
import { skillFolders } from "../skills.ts";
import { hooksFor, launcherEntries } from "./hooks.ts";

const MANIFEST = ".kimi-plugin/plugin.json";
const SERVERS = { ...profile.mcpServers, stdio: PLUGIN_STDIO, plugin: { root: "." } };

export const kimi: Packaging = {
  id: "kimi",
  manifest: MANIFEST,

  build(draft) {
    const router = contextText(draft, profile);
    // A plugin's hooks start in its folder.
    const hooks = launcherEntries(draft, "kimi", KIMI_HOOKS, hooksFor(draft, KIMI_HOOKS), ".").map(
      ([, entry]) => entry,
    );
    draft.json(MANIFEST, {
      ...draft.metadata,
      repository: undefined,
      skills: unlessEmpty(skillFolders(draft.bundle)),
      commands: addPromptFolder(draft, { ...profile, commands: COMMANDS }, "commands", `${SUPPORT}/kimi/commands`),
      agents: addPromptFolder(draft, profile, "agents", `${SUPPORT}/kimi/agents`),
      systemPromptPath: router && draft.text(`${SUPPORT}/kimi/router.md`, router),
      hooks: unlessEmpty(hooks),
      mcpServers: unlessEmpty(serverEntries(draft, SERVERS)),
    });
  },

  install: (dir) => [`kimi    # then type: /plugins install ${dir}`],
};
