import { findFile } from "../../bundle/paths.ts";
import { secretsOf } from "../../bundle/placeholders.ts";
import { codex as profile } from "../../harness/profiles/codex.ts";
import { CODEX_HOOKS } from "../../harness/profiles/hooks/codex.ts";
import { type Draft, type Packaging, SUPPORT, shellWord, unlessEmpty } from "../packaging.ts";
import { convertPrompts } from "../prompts.ts";
import { PLUGIN_STDIO, serverEntries } from "../servers.ts";
import { skillFolders } from "../skills.ts";
import { eachOf, omitAll } from "./common.ts";
import { eventMap, hooksFor, launcherEntries, routerEntries } from "./hooks.ts";

const MANIFEST = ".codex-plugin/plugin.json";
/** With its `$schema`, this Agent Plugins manifest hides ours: https://github.com/openai/codex/issues/39895 */
const PREFERRED = "plugin.json";
const FOLDER = `${SUPPORT}/codex`;
const SERVERS = {
  ...profile.mcpServers,
  stdio: { ...profile.mcpServers?.stdio, ...PLUGIN_STDIO },
  plugin: { root: "." },
};

export const codex: Packaging = {
  id: "codex",
  manifest: MANIFEST,

  build(draft) {
    const { name } = draft.metadata;
    const hooks = eventMap([
      ...routerEntries(draft, profile),
      ...launcherEntries(draft, "codex", CODEX_HOOKS, hooksFor(draft, CODEX_HOOKS), "${CLAUDE_PLUGIN_ROOT}"),
    ]);
    // Both are named even when empty, or Codex would read the files that are meant for Claude Code.
    const files = {
      hooks: draft.json(`${FOLDER}/hooks.json`, { hooks }),
      mcpServers: draft.json(`${FOLDER}/mcp.json`, { mcpServers: serverEntries(draft, SERVERS) }),
    };
    const commands = draft.alone ? commandsAsSkills(draft) : [];
    draft.json(MANIFEST, {
      ...draft.metadata,
      skills: unlessEmpty([...skillFolders(draft.bundle), ...commands]),
      ...files,
    });
    if (!draft.alone) besideAgentPlugins(draft, files);
    else if (findFile(draft.bundle.files, PREFERRED)) draft.json(PREFERRED, { name });
    draft.json(".agents/plugins/marketplace.json", {
      name,
      plugins: [{ name, source: { source: "local", path: "./" } }],
    });
    omitAll(draft, "agents");
  },

  install: (dir, name) => [`codex plugin marketplace add ${shellWord(dir)}`, `codex plugin add ${name}@${name}`],
};

function besideAgentPlugins(draft: Draft, files: object): void {
  const why = `Codex prefers the ${PREFERRED} beside it (\`pull --plugin-dir\` has it)`;
  const { commands, hooks, router, mcpServers } = draft.bundle.components;
  draft.json(PREFERRED, { extensions: { "com.openai": files } });
  if (draft.kept.includes(PREFERRED) && (router || hooks.length > 0))
    draft.omit("Each hook, and the router text,", why);
  if (commands.length > 0) draft.omit(eachOf("command", commands), why);
  for (const [name, server] of Object.entries(mcpServers)) {
    if (server.type !== "stdio" && secretsOf(server).length > 0) draft.omit(`Each secret of MCP server ${name}`, why);
  }
}

function commandsAsSkills(draft: Draft): string[] {
  const commands = convertPrompts(draft, profile, "commands");
  for (const { name, text } of commands) draft.text(`${FOLDER}/skills/${name}/SKILL.md`, text);
  return commands.length > 0 ? [`./${FOLDER}/skills/`] : [];
}
