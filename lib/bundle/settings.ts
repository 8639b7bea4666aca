// Which settings a bundle has, and which part gets which. The launcher loads this, so it imports nothing heavy.

import type { Components, Hook, McpServer, RemoteServer, Setting, Sourced } from "./model.ts";
import { placeholdersOf, secretsOf } from "./placeholders.ts";
import { headersHelperOf } from "./server-options.ts";

/** A declared setting, or a server's plain `${VAR}`. */
export interface KnownSetting extends Setting {
  /** What a user calls it: its name, after its source's where two sources use one name. */
  readonly key: string;
  /** What its value is kept under. It stays the same from version to version. */
  readonly id: string;
  /** A plain `${VAR}`, which comes from the environment unless the user sets it. */
  readonly fromEnvironment?: true;
}

export type Configurable = Pick<Components, "settings" | "hooks" | "mcpServers">;

/** A setting in a text or in a hook's line, which keep their author's spelling. */
export const NAMED_SETTING = /\$\{(?:settings|user_config)\.([\w.-]+)\}/g;
export const SETTING_NAME = /^\w[\w.-]*$/;
export const SECRET_NAME = /token|secret|passw|credential|key|auth/i;
export const OPTION_PREFIX = "CLAUDE_PLUGIN_OPTION_";

const SYSTEM_VARIABLE = /^(HOME|PATH|PWD|USER(NAME|PROFILE)?|SHELL|TE?MP(DIR)?|(LOCAL)?APPDATA|XDG_\w+)$/;

export function asVariableName(name: string): string {
  return name.replace(/\W/g, "_").toUpperCase();
}

export function isSystemVariable(name: string): boolean {
  return SYSTEM_VARIABLE.test(name);
}

export function namesIn(text: string): string[] {
  return Array.from(text.matchAll(NAMED_SETTING), ([, name = ""]) => name);
}

export function knownSettings({ settings = [], hooks = [], mcpServers = {} }: Partial<Configurable>): KnownSetting[] {
  const all: Omit<KnownSetting, "key" | "id">[] = [...settings];
  const servers = Object.values(mcpServers);
  for (const part of [...hooks, ...servers]) {
    for (const name of namedBy(part)) {
      // Nothing says what an undeclared one is, so it counts as a secret.
      if (!ofSource(all, part).some((one) => one.name === name))
        all.push({ name, origin: part.origin, secret: true, required: true });
    }
  }
  for (const server of servers.filter((one) => one.type === "stdio" || isBridged(one, settings))) {
    const variables = secretsOf(server).filter(({ variable }) => !isSystemVariable(variable));
    for (const { variable, fallback } of variables) {
      if (ofSource(all, server).some((one) => one.variable === variable)) continue;
      const required = fallback === undefined || undefined;
      all.push({ name: variable, variable, origin: server.origin, secret: true, required, fromEnvironment: true });
    }
  }
  return all.map((setting) => {
    const { name, origin, fromEnvironment } = setting;
    const alike = all.filter((one) => one !== setting && asVariableName(one.name) === asVariableName(name));
    const isShadowed = fromEnvironment && alike.some((one) => one.origin === origin && !one.fromEnvironment);
    const source = origin && dottedPath(origin);
    return {
      ...setting,
      key: source && alike.some((one) => one.origin !== origin) ? `${source}.${name}` : name,
      id: `${origin ? `${origin}/` : ""}${isShadowed ? "$" : ""}${asVariableName(name)}`,
    };
  });
}

/** An origin or an id as a user types it: `sources/one/TOKEN` is `one.TOKEN`. */
export function dottedPath(path: string): string {
  return path.replace(/(^|\/)sources\//g, "$1").replaceAll("/", ".");
}

/** A part of a composed bundle never gets the settings of another source. */
export function ofSource<Item extends Sourced>(all: readonly Item[], { origin }: Sourced): Item[] {
  return all.filter((setting) => setting.origin === origin);
}

/** A hook gets every setting of its source, and a server those that it names. */
export function givenTo(part: Hook | McpServer, all: readonly KnownSetting[]): KnownSetting[] {
  if (!("type" in part)) return ofSource(all, part).filter(({ fromEnvironment }) => !fromEnvironment);
  const named = placeholdersOf(part).map(({ variable }) => variable);
  return ofSource(all, part).filter(
    (setting) => (setting.exported && part.type === "stdio") || spellingsOf(setting).some((one) => named.includes(one)),
  );
}

/** What stands for it between `${` and `}` in a server's declaration. */
export function spellingsOf({ name, variable, fromEnvironment }: Setting & Partial<KnownSetting>): string[] {
  return [...(fromEnvironment ? [] : [`settings.${name}`]), ...(variable ? [variable] : [])];
}

/** The server with other text in place of each declared setting that it names. */
export function withSettings<Server extends McpServer>(
  server: Server,
  all: readonly KnownSetting[],
  spell: (setting: KnownSetting) => string,
): Server {
  const own = ofSource(all, server).filter(({ fromEnvironment }) => !fromEnvironment);
  const replace = (text: string): string =>
    text.replace(/\$\$\{|\$\{([\w.-]+)(?::-[^}]*)?\}/g, (whole, spelling: string) => {
      const setting = own.find((one) => spellingsOf(one).includes(spelling));
      return setting ? spell(setting) : whole;
    });
  const each = (table: Readonly<Record<string, string>>): Record<string, string> =>
    Object.fromEntries(Object.entries(table).map(([name, text]) => [name, replace(text)]));
  if (own.length === 0) return server;
  if (server.type !== "stdio") return { ...server, url: replace(server.url), headers: each(server.headers) };
  const { command, args, env, cwd } = server;
  return { ...server, command: replace(command), args: args.map(replace), env: each(env), cwd: cwd && replace(cwd) };
}

export function namedBy(part: Hook | McpServer): string[] {
  if (!("type" in part)) return namesIn([part.shell, ...(part.run ?? [])].join(" "));
  return placeholdersOf(part).flatMap(({ variable }) => /^settings\.(.+)/.exec(variable)?.[1] ?? []);
}

/**
 * Whether the launcher stands between the harness and a remote server, to add a header or a secret.
 * Any other server may log in with OAuth, which only the harness can do.
 */
export function isBridged(server: RemoteServer, settings: readonly Setting[] = []): boolean {
  // It is code, so only the launcher may start it.
  if (headersHelperOf(server)) return true;
  const isSecret = (spelling: string): boolean => {
    const setting = ofSource(settings, server).find((one) => spellingsOf(one).includes(spelling));
    return setting ? setting.secret === true : spelling.startsWith("settings.") || SECRET_NAME.test(spelling);
  };
  const hasSecret = placeholdersOf(server).some(({ variable }) => isSecret(variable));
  const hasHeader = placeholdersOf({ ...server, url: "" }).length > 0;
  // No harness's config may hold a secret setting.
  if (server.extra?.oauth) return namedBy(server).some((name) => isSecret(`settings.${name}`));
  return hasSecret || hasHeader;
}
