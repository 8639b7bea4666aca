import { findFile } from "../../bundle/paths.ts";
import { gemini as profile } from "../../harness/profiles/gemini.ts";
import { GEMINI_HOOKS } from "../../harness/profiles/hooks/gemini.ts";
import { type Draft, type Packaging, SUPPORT, shellWord, unlessEmpty } from "../packaging.ts";
import { addPromptFolder, contextText } from "../prompts.ts";
import { DOLLAR_SECRETS, PLUGIN_STDIO, serverEntries } from "../servers.ts";
import { declaredSettings, variableOf } from "../settings.ts";
import { describeHook, eventMap, hooksFor, launcherEntries } from "./hooks.ts";

const MANIFEST = "gemini-extension.json";
const HOOKS = "hooks/hooks.json";
const SHARED = "Claude Code reads the same path (`pull --plugin-dir` has it)";
const SERVERS = {
  ...profile.mcpServers,
  stdio: { ...profile.mcpServers?.stdio, ...PLUGIN_STDIO },
  secrets: DOLLAR_SECRETS,
  plugin: { root: "${extensionPath}" },
};

export const gemini: Packaging = {
  id: "gemini",
  manifest: MANIFEST,
  flatSkills: true,

  build(draft) {
    const { name, version, description } = draft.metadata;
    const router = contextText(draft, profile);
    draft.json(MANIFEST, {
      name,
      version,
      description,
      // A context file outlives compaction, which a hook's text does not.
      contextFileName: router && draft.text(`${SUPPORT}/gemini/router.md`, router).slice(2),
      settings: unlessEmpty(
        declaredSettings(draft).map((setting) => ({
          name: setting.key,
          description: setting.description ?? setting.key,
          envVar: variableOf(draft, setting),
          sensitive: setting.secret === true,
        })),
      ),
      mcpServers: unlessEmpty(serverEntries(draft, SERVERS)),
    });
    addPromptFolder(draft, profile, "commands", "commands");
    addAgents(draft);
    addHooks(draft);
  },

  install: (dir) => [`gemini extensions install ${shellWord(dir)}`],
};

function addAgents(draft: Draft): void {
  if (draft.alone) addPromptFolder(draft, profile, "agents", "agents");
  for (const { name } of draft.alone ? [] : draft.bundle.components.agents) {
    draft.omit(`Gemini CLI's form of the subagent ${name}`, SHARED);
  }
}

function addHooks(draft: Draft): void {
  const hooks = hooksFor(draft, GEMINI_HOOKS);
  if (!draft.alone) for (const hook of hooks) draft.omit(describeHook(hook), SHARED);
  else if (hooks.length > 0 || findFile(draft.bundle.files, HOOKS)) {
    draft.json(HOOKS, { hooks: eventMap(launcherEntries(draft, "gemini", GEMINI_HOOKS, hooks, "${extensionPath}")) });
  }
}
