import { parseFrontmatter } from "../../bundle/frontmatter.ts";
import { attachedFields } from "../../bundle/hook-dialects/attached.ts";
import type { PromptKind } from "../../bundle/model.ts";
import { findFile } from "../../bundle/paths.ts";
import { leadAgentOf } from "../../bundle/plugin-names.ts";
import { namedBy, ofSource } from "../../bundle/settings.ts";
import { withFrontmatter } from "../../harness/adapter/draft.ts";
import { claude as profile } from "../../harness/profiles/claude.ts";
import { CLAUDE_HOOKS } from "../../harness/profiles/hooks/claude.ts";
import { MCP_JSON, STDIO } from "../../harness/profiles/shared.ts";
import type { NamedHook } from "../../launch/hook/call.ts";
import { alsoSpelled, matcherOf } from "../../launch/hook/matcher.ts";
import { isGuard, pluginEventName } from "../../launch/hook/protocol.ts";
import type { JsonObject } from "../../support/json.ts";
import { defined } from "../../support/values.ts";
import { type Draft, type Packaging, SUPPORT, shellWord, unlessEmpty } from "../packaging.ts";
import { type Converted, contentText, convertPrompts } from "../prompts.ts";
import { DOLLAR_SECRETS, serverEntries } from "../servers.ts";
import { asOption, declaredSettings, optionKey } from "../settings.ts";
import { folderOf, misplacedSkills } from "../skills.ts";
import { contentJson } from "./common.ts";
import { eventMap, hooksFor, launcherEntries, routerEntries } from "./hooks.ts";

const MANIFEST = ".claude-plugin/plugin.json";
const MARKETPLACE = ".claude-plugin/marketplace.json";
const ROOT = "${CLAUDE_PLUGIN_ROOT}";
const HOOKS = "hooks/hooks.json";

export const claude: Packaging = {
  id: "claude",
  manifest: MANIFEST,
  authored: [MARKETPLACE],

  build(draft) {
    const { name, version, description, author } = draft.metadata;
    const { languageServers = [] } = draft.bundle.components;
    draft.json(MANIFEST, {
      // The source's own manifest may declare what only Claude Code knows, such as language servers.
      ...contentJson(draft, MANIFEST),
      ...draft.metadata,
      ...attachedIn(draft),
      // `skills/` is read unasked, and a shared folder has every skill in it.
      skills: draft.alone ? unlessEmpty(misplacedSkills(draft.bundle).map(folderOf)) : undefined,
      commands: promptPaths(draft, "commands"),
      agents: promptPaths(draft, "agents"),
      hooks: addHooks(draft),
      mcpServers: addServers(draft),
      userConfig: unlessEmpty(
        Object.fromEntries(declaredSettings(draft).map((one) => [optionKey(one), asOption(one)])),
      ),
      // They may have come from a marketplace's entry alone.
      ...(languageServers.length > 0 && {
        lspServers: Object.fromEntries(
          languageServers.map(({ name, origin: _, extra, ...rest }) => [name, { ...extra, ...rest }]),
        ),
      }),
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

/** The source's own files for these may not be packed. */
function attachedIn(draft: Draft): object {
  const { hooks, plugin } = draft.bundle.components;
  if (!draft.alone) return {};
  const { monitors, subagentStatusLine } = attachedFields(
    ofSource(hooks, {}).map((hook) => ({ ...hook, command: hook.shell ?? "" })),
  );
  const themes = plugin?.themes?.map((path) => `./${path}`);
  return {
    monitors: undefined,
    themes: undefined,
    experimental: unlessEmpty(defined({ monitors, themes })),
    settings: unlessEmpty(defined({ agent: leadAgentOf(draft.bundle) && plugin?.agent, subagentStatusLine })),
  };
}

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
  const declared = JSON.stringify(draft.alone ? {} : (contentJson(draft, HOOKS) ?? {}));
  const hooks = hooksFor(draft, CLAUDE_HOOKS)
    .filter(
      ({ run, shell, native }) => run || !declared.includes(JSON.stringify(shell ?? native?.prompt ?? native?.url)),
    )
    .map((hook) => withOwnServers(hook, draft));
  const entries = [
    ...routerEntries(draft, profile),
    ...hooks
      .filter((hook) => !needsLauncher(hook))
      .map((hook) => [pluginEventName(hook.on), plainGroup(hook, draft)] as const),
    ...launcherEntries(draft, "claude", CLAUDE_HOOKS, hooks.filter(needsLauncher), ROOT),
  ];
  if (entries.length === 0) return undefined;
  const path = draft.json(draft.alone ? HOOKS : `${SUPPORT}/claude/hooks.json`, { hooks: eventMap(entries) });
  return draft.alone ? undefined : path;
}

/** Claude Code speaks the scripts' protocol, so most hooks need no Node. */
function needsLauncher(hook: NamedHook): boolean {
  return isGuard(hook) || hook.origin !== undefined || namedBy(hook).length > 0;
}

function plainGroup(hook: NamedHook, { bundle }: Draft): object {
  const words = hook.run?.map((word) =>
    findFile(bundle.files, word) ? `"${ROOT}"/${shellWord(word)}` : shellWord(word),
  );
  const line = words?.join(" ") ?? hook.shell ?? "";
  const exports = `export PLUGIN_ROOT="${ROOT}" PLUGIN_DATA="\${CLAUDE_PLUGIN_DATA}"; `;
  const command = words || /\$\{?PLUGIN_(ROOT|DATA)/.test(line) ? exports + line : line;
  const handler = hook.native ?? { type: "command", command };
  return { matcher: matcherOf(hook), hooks: [{ timeout: hook.timeout, ...handler, ...hook.extra }] };
}

/** A plugin's servers get its name in front of theirs. */
function withOwnServers(hook: NamedHook, { bundle, metadata }: Draft): NamedHook {
  const spell = (matcher: string, server: string): string =>
    alsoSpelled(matcher, `mcp__${server}__`, `mcp__plugin_${metadata.name}_${server}__`);
  return { ...hook, matcher: hook.matcher && Object.keys(bundle.components.mcpServers).reduce(spell, hook.matcher) };
}

function addServers(draft: Draft): string | undefined {
  const mcpServers = serverEntries(
    draft,
    {
      ...MCP_JSON,
      stdio: { type: "stdio", ...STDIO },
      secrets: DOLLAR_SECRETS,
      active: undefined,
      keeps: Object.values(draft.bundle.components.mcpServers).flatMap(({ extra = {} }) => Object.keys(extra)),
      plugin: { root: ROOT, data: "${CLAUDE_PLUGIN_DATA}" },
    },
    (setting) => `\${user_config.${optionKey(setting)}}`,
  );
  if (!unlessEmpty(mcpServers)) return undefined;
  if (!draft.alone) return draft.json(`${SUPPORT}/claude/mcp.json`, { mcpServers });
  draft.json(".mcp.json", { mcpServers });
  return undefined;
}
