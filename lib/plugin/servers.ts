import type { McpServer } from "../bundle/model.ts";
import { portableServer } from "../bundle/pins/status.ts";
import { type KnownSetting, withSettings } from "../bundle/settings.ts";
import { type ServerForm, serverEntry } from "../harness/adapter/server-entry.ts";
import { translateOptions } from "../harness/adapter/server-options.ts";
import { STDIO } from "../harness/profiles/shared.ts";
import { urlSlot } from "../settings/texts.ts";
import type { JsonObject } from "../support/json.ts";
import type { Draft } from "./packaging.ts";
import { asPlaceholder, declaredSettings, variableOf } from "./settings.ts";

/** With no launcher, the entry itself holds the command line. */
export const PLUGIN_STDIO = { ...STDIO, cwd: "{cwd}" } as const;
export const DOLLAR_SECRETS = { env: "${VAR}", headers: "${VAR}", url: "${VAR}", defaults: true } as const;

/**
 * By name, in a format's form. Whatever it cannot say is reported, never sent as literal text.
 * `spell` is how a format that has settings of its own names one.
 */
export function serverEntries(
  draft: Draft,
  form: ServerForm,
  spell?: (setting: KnownSetting) => string,
): Record<string, JsonObject> {
  const entries = serversOf(draft, spell && urlSlot).flatMap(([name, server]) => {
    const { value, problems } = serverEntry(name, server, form);
    draft.omissions.push(...problems.map((problem) => `${problem}.`));
    return value ? [[name, value]] : [];
  });
  if (!spell) return Object.fromEntries(entries);
  const json = declaredSettings(draft).reduce(
    (text, setting) => text.replaceAll(urlSlot(setting), () => spell(setting)),
    JSON.stringify(Object.fromEntries(entries)),
  );
  return JSON.parse(json) as Record<string, JsonObject>;
}

/** For a format whose own code fills the placeholders. */
export function portableServers(draft: Draft): [string, McpServer][] {
  const servers = serversOf(draft).filter(([name, server]) => {
    const { obstacle } = translateOptions(server, {});
    if (obstacle) draft.omit(`The MCP server ${name}`, obstacle);
    return !obstacle;
  });
  for (const [name, { extra = {} }] of servers) {
    for (const key of Object.keys(extra))
      draft.omit(`The setting ${key} of MCP server ${name}`, "it is another harness's");
  }
  return servers;
}

function serversOf(draft: Draft, spell?: (setting: KnownSetting) => string): [string, McpServer][] {
  const { bundle } = draft;
  const settings = declaredSettings(draft);
  for (const setting of spell ? [] : settings.filter(({ exported }) => !exported))
    draft.omissions.push(
      `The setting ${setting.key} reaches only servers, from the variable ${variableOf(draft, setting)}.`,
    );
  return Object.keys(bundle.components.mcpServers).map((name) => [
    name,
    withSettings(withinOrigin(portableServer(name, bundle)), settings, spell ?? ((one) => asPlaceholder(draft, one))),
  ]);
}

function withinOrigin(server: McpServer): McpServer {
  if (!server.origin || server.type !== "stdio") return server;
  const root = `\${PLUGIN_ROOT}/${server.origin}`;
  const moved = (text: string): string => text.replaceAll("${PLUGIN_ROOT}", root);
  const { command, args, env, cwd } = server;
  return {
    ...server,
    command: command.startsWith("./") ? root + command.slice(1) : moved(command),
    args: args.map(moved),
    env: Object.fromEntries(Object.entries(env).map(([key, text]) => [key, moved(text)])),
    cwd: cwd && (/^[$/]/.test(cwd) ? moved(cwd) : `${root}/${cwd}`),
  };
}
