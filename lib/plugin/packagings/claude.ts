import { parseFrontmatter } from "../../bundle/frontmatter.ts";
import { findFile } from "../../bundle/paths.ts";
import { withFrontmatter } from "../../harness/dialects/draft.ts";
import { claude as profile } from "../../harness/profiles/claude.ts";
import type { JsonObject } from "../../support/json.ts";
import { type Draft, type Packaging, SUPPORT, shellWord, unlessEmpty } from "../packaging.ts";
import { type Converted, contentText, convertPrompts, type PromptKind } from "../prompts.ts";
import { fitServers } from "../servers.ts";
import { folderOf, misplacedSkills } from "../skills.ts";
import { byName, contentJson, plainEntry } from "./common.ts";
import { eventMap, routerHooks } from "./shell-hooks.ts";

const MANIFEST = ".claude-plugin/plugin.json";
const MARKETPLACE = ".claude-plugin/marketplace.json";
const HOOKS = "hooks/hooks.json";

export const claude: Packaging = {
  id: "claude",
  manifest: MANIFEST,
  authored: [MARKETPLACE],

  build(draft) {
    const { name, version, description, author } = draft.metadata;
    draft.json(MANIFEST, {
      // The source's own manifest may declare what only Claude Code knows, such as language servers.
      ...contentJson(draft, MANIFEST),
      ...draft.metadata,
      // `skills/` is read unasked, and a shared folder has every skill in it.
      skills: draft.alone ? unlessEmpty(misplacedSkills(draft.bundle).map(folderOf)) : undefined,
      commands: promptPaths(draft, "commands"),
      agents: promptPaths(draft, "agents"),
      hooks: addHooks(draft),
      mcpServers: addServers(draft),
    });
    draft.json(MARKETPLACE, {
      name,
      description,
      owner: author,
      plugins: [{ name, version, description, source: "./" }],
    });
  },

  install: (dir, name) => [`claude plugin marketplace add ${shellWord(dir)}`, `claude plugin install ${name}@${name}`],
};

/** The usual folder serves if each can be there as it has to be. A list in the manifest takes its place. */
function promptPaths(draft: Draft, kind: PromptKind): string | string[] | undefined {
  const given = convertPrompts(draft, profile, kind);
  const prompts = given.map(withStrictHeader);
  const isUsual = ({ name }: Converted): boolean => findFile(draft.bundle.files, `${kind}/${name}`) !== undefined;
  if (prompts.every(isUsual)) {
    const changed = prompts.filter(({ name, text }) => text !== contentText(draft, `${kind}/${name}`));
    if (changed.length === 0 || !draft.inPlace) {
      for (const { name, text } of changed) draft.text(`${kind}/${name}`, text);
      return undefined;
    }
    for (const { name } of given.filter(({ text }, index) => text !== prompts[index]?.text)) {
      draft.omissions.push(
        `${kind}/${name} needs valid frontmatter with a description to pass \`plugin validate --strict\`.`,
      );
    }
  }
  const folder = `${SUPPORT}/claude/${kind}`;
  const paths = prompts.map(({ name, text }) => draft.text(`${folder}/${name}`, text));
  return kind === "commands" ? `./${folder}/` : paths;
}

/** `plugin validate --strict` wants valid YAML with a description, which many commands lack. */
function withStrictHeader({ name, text }: Converted): Converted {
  const { data, body, repair } = parseFrontmatter(Buffer.from(text), name);
  if (data.description) return { name, text: repair?.text ?? text };
  const description = /[^\s#].*/.exec(body)?.[0] ?? name;
  return { name, text: withFrontmatter({ ...(data as JsonObject), description }, body) };
}

/** hooks/hooks.json is always read, and a manifest can only add to it. */
function addHooks(draft: Draft): string | undefined {
  const all = [...routerHooks(draft, profile), ...draft.bundle.components.hooks];
  if (draft.alone) {
    if (all.length > 0) draft.json(HOOKS, { hooks: eventMap(draft, all) });
    return undefined;
  }
  const declared = JSON.stringify(contentJson(draft, HOOKS) ?? {});
  const rest = all.filter(
    (hook) => hook.run || !declared.includes(JSON.stringify(hook.shell ?? hook.native?.prompt ?? hook.native?.url)),
  );
  return rest.length > 0 ? draft.json(`${SUPPORT}/claude/hooks.json`, { hooks: eventMap(draft, rest) }) : undefined;
}

function addServers(draft: Draft): string | undefined {
  const servers = fitServers(draft, {
    root: "${CLAUDE_PLUGIN_ROOT}",
    data: "${CLAUDE_PLUGIN_DATA}",
    expands: true,
    keepsExtra: true,
  });
  if (servers.length === 0) return undefined;
  for (const { name, server } of servers) {
    if (server.type === "stdio" && server.cwd) draft.omit(`cwd of MCP server ${name}`, "Claude Code ignores it");
  }
  const mcpServers = byName(servers, ({ server }) => ({ ...server.extra, type: server.type, ...plainEntry(server) }));
  if (!draft.alone) return draft.json(`${SUPPORT}/claude/mcp.json`, { mcpServers });
  draft.json(".mcp.json", { mcpServers });
  return undefined;
}
