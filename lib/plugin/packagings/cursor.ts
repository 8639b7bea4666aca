import { secretsOf } from "../../bundle/placeholders.ts";
import { withFrontmatter } from "../../harness/adapter/draft.ts";
import { cursor as profile } from "../../harness/profiles/cursor.ts";
import { CURSOR_HOOKS } from "../../harness/profiles/hooks/cursor.ts";
import { SUBAGENTS } from "../../harness/profiles/shared.ts";
import { type Packaging, SUPPORT, shellWord, unlessEmpty } from "../packaging.ts";
import { addPromptFolder, contextText } from "../prompts.ts";
import { DOLLAR_SECRETS, PLUGIN_STDIO, serverEntries } from "../servers.ts";
import { skillFolders } from "../skills.ts";
import { eventMap, hooksFor, launcherEntries } from "./hooks.ts";

const MANIFEST = ".cursor-plugin/plugin.json";
const ROOT = "${CURSOR_PLUGIN_ROOT}";
const SERVERS = { ...profile.mcpServers, stdio: PLUGIN_STDIO, secrets: DOLLAR_SECRETS, plugin: { root: ROOT } };

export const cursor: Packaging = {
  id: "cursor",
  manifest: MANIFEST,

  build(draft) {
    const { author, description } = draft.metadata;
    const router = contextText(draft, profile);
    const hooks = eventMap(launcherEntries(draft, "cursor", CURSOR_HOOKS, hooksFor(draft, CURSOR_HOOKS), ROOT));
    const mcpServers = serverEntries(draft, SERVERS);
    const secrets = Object.entries(draft.bundle.components.mcpServers).flatMap(([name, server]) =>
      Object.hasOwn(mcpServers, name) ? secretsOf(server) : [],
    );
    const properties = Object.fromEntries(
      secrets.map(({ variable }) => [variable, { type: "string", title: variable }]),
    );
    draft.json(MANIFEST, {
      ...draft.metadata,
      author: { name: author?.name, email: author?.email },
      skills: unlessEmpty(skillFolders(draft.bundle)),
      commands: addPromptFolder(draft, { ...profile, commands: SUBAGENTS }, "commands", `${SUPPORT}/cursor/commands`),
      agents: addPromptFolder(draft, profile, "agents", `${SUPPORT}/cursor/agents`),
      rules:
        router &&
        draft.text(`${SUPPORT}/cursor/router.mdc`, withFrontmatter({ description, alwaysApply: true }, router)),
      // Both are named even when empty, or Cursor would read the files that are meant for others.
      hooks: draft.json(`${SUPPORT}/cursor/hooks.json`, { version: 1, hooks }),
      mcpServers: draft.json(`${SUPPORT}/cursor/mcp.json`, { mcpServers }),
      variables: secrets.length > 0 ? { type: "object", properties } : undefined,
    });
  },

  install: (dir, name) => [
    `mkdir -p ~/.cursor/plugins/local/${name}`,
    `cp -R ${shellWord(`${dir}/.`)} ~/.cursor/plugins/local/${name}`,
  ],
};
