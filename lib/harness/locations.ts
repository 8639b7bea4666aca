import { posix, win32 } from "node:path";
import { splitTemplate } from "../bundle/placeholders.ts";
import type { Context } from "../context.ts";
import type { Component, ConfigFile, Place, Profile, RouterChannel, RuleDialect, Scope } from "./profile.ts";

/** One harness in one scope on one machine: all that is needed to turn a place into a path. */
export interface Site {
  readonly profile: Profile;
  readonly scope: Scope;
  /** The project's root, or the home folder at user scope. */
  readonly project: string;
  readonly context: Context;
}

export interface ConfigLocation {
  readonly file: string;
  readonly format: "json" | "toml" | "markdown";
  /** Where the file keeps its MCP servers. */
  readonly serversAt?: readonly string[];
}

/** Below the project or the home folder: a copy of each plugin whose texts name its files. */
export const TREES = ".agents/skilloci";

/** Every folder that the harness reads skills from, the best first. */
export function skillFolders(profile: Profile, scope: Scope, project: string, context: Context): string[] {
  const places = profile.skills.flatMap((folder) => {
    if (typeof folder === "string" || !("unless" in folder)) return [folder];
    return context.env[folder.unless] ? [] : [folder.path];
  });
  return locateAll(places, { profile, scope, project, context });
}

/** Every file in which we may keep an entry. */
export function configFiles(profile: Profile, scope: Scope, project: string, context: Context): ConfigLocation[] {
  const site = { profile, scope, project, context };
  const found = new Map<string, ConfigLocation>();
  const servers = profile.mcpServers?.files ?? [];
  const { access, languageServers } = profile;
  const others = [access, languageServers].flatMap((slot) => (slot && "files" in slot ? slot.files : []));
  for (const config of [...servers, ...hookFiles(profile), ...routerFiles(profile), ...others]) {
    const file = locate(config.path, site);
    if (file === undefined) continue;
    const serversAt = servers.includes(config) ? { serversAt: config.at ?? [] } : {};
    found.set(file, { ...found.get(file), file, format: formatOf(file), ...serversAt });
  }
  return [...found.values()];
}

/** Every folder in which we may put single files. */
export function ownFolders(profile: Profile, scope: Scope, project: string, context: Context): string[] {
  const { commands, agents, router, hooks, workflows, outputStyles, rules, languageServers } = profile;
  const slots = [
    commands,
    agents,
    router,
    profile.instructions,
    hooks,
    workflows,
    outputStyles,
    rules,
    languageServers,
  ];
  const places = slots.flatMap((slot) => (slot && "folder" in slot ? [slot.folder] : []));
  return locateAll(["{own}", TREES, ...places], { profile, scope, project, context });
}

export function rulesOf({ rules, router }: Profile): RuleDialect | undefined {
  return rules ?? (router?.channel === "rules" ? router : undefined);
}

export function hookFiles({ hooks }: Profile): readonly ConfigFile[] {
  return hooks && "files" in hooks ? hooks.files : [];
}

/** The way by which a text that is always in context reaches the model. */
export function channelOf({ router, instructions }: Profile, component: Component): RouterChannel | undefined {
  return component === "router" || component === "bindings" ? router : (instructions ?? router);
}

export function channelFiles(channel: RouterChannel | undefined): readonly ConfigFile[] {
  if (channel?.channel === "block") return channel.files;
  return (channel?.channel === "rules" && channel.listedIn) || [];
}

export function routerFiles({ router, instructions }: Profile): readonly ConfigFile[] {
  return [router, instructions].flatMap(channelFiles);
}

export function formatOf(file: string): ConfigLocation["format"] {
  if (file.endsWith(".toml")) return "toml";
  return file.endsWith(".md") ? "markdown" : "json";
}

export function templateOf(place: Place, scope: Scope): string | undefined {
  return typeof place === "string" ? place : place[scope];
}

/** The absolute path, if the place applies. */
export function locate(place: Place, site: Site): string | undefined {
  const { profile, scope, project, context } = site;
  const template = templateOf(place, scope);
  if (template === undefined) return undefined;
  const path = context.platform === "win32" && !project.startsWith("/") ? win32 : posix;
  if (template.startsWith("{own}")) {
    const [own] = locateAll(scope === "project" ? [profile.folder.project] : profile.folder.user, site);
    return own && path.join(own, template.slice("{own}".length));
  }
  const parts = splitTemplate(template).map((part) =>
    typeof part === "string" ? part : context.env[part.variable] || part.fallback,
  );
  if (parts.includes(undefined)) return undefined;
  const filled = parts.join("").replace(/^~(?=[\\/]|$)/, () => context.home);
  return path.resolve(template.startsWith("$") ? context.cwd : project, filled);
}

export function locateAll(places: readonly Place[], site: Site): string[] {
  return [...new Set(places.flatMap((place) => locate(place, site) ?? []))];
}

/** The folders to which this machine's variables move the harness's files. */
export function movedHomes(site: Site): string[] {
  const variables = JSON.stringify([site.profile.folder.user, site.profile.skills, site.profile.mcpServers?.files]);
  return locateAll(
    [...variables.matchAll(/"\$\{(\w+)/g)].map(([, variable]) => `\${${variable}}`),
    site,
  );
}
