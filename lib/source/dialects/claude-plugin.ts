import type { Declaration } from "../../bundle/hook-dialects/manifest.ts";
import type { PluginSource } from "../../bundle/model.ts";
import { cleanPath } from "../../bundle/paths.ts";
import { isWithin } from "../../support/files.ts";
import { asText, defined, isRecord, listOf, unlessEmpty } from "../../support/values.ts";
import { attempt, type Finding, finding } from "../findings.ts";
import type { Tree } from "../tree.ts";
import { listedPaths, readDeclaration } from "./plugin.ts";

const SETTINGS_FILE = "settings.json";
/** Claude Code puts it on the PATH of its shell. */
const PROGRAMS = "bin";

/** Whether Claude Code's manifest or marketplace declares the source. */
export function isClaudePlugin(declarations: readonly Declaration[]): boolean {
  return declarations.some(({ file }) => file.includes(".claude-plugin/"));
}

/** Whether `skills/` is loaded whatever is listed. A marketplace's entry for its own top chooses among those skills. */
export function loadsUsualSkills(declarations: readonly Declaration[]): boolean {
  const chooses = ({ file, fields }: Declaration): boolean =>
    file === ".claude-plugin/marketplace.json" && fields.skills !== undefined;
  return isClaudePlugin(declarations) && !declarations.some(chooses);
}

/** `servers` has the author's name for each server, by its name as a part. */
export function claudePluginOf(
  tree: Tree,
  declarations: readonly Declaration[],
  servers: ReadonlyMap<string, string>,
  findings: Finding[],
): PluginSource | undefined {
  if (!isClaudePlugin(declarations)) return undefined;
  const listed = (kind: string): string[] | undefined => listedPaths(declarations, kind)?.map(cleanPath);
  return defined({
    format: "claude",
    commands: listed("commands"),
    agents: listed("agents"),
    servers: unlessEmpty(Object.fromEntries([...servers].filter(([name, written]) => name !== written))),
    channels: unlessEmpty(channelsOf(declarations, servers, findings)),
    agent: asText(ownSettings(tree, declarations, [])?.fields.agent),
    themes: unlessEmpty(themesOf(tree, declarations)),
  });
}

/** The plugin's settings for Claude Code, which obeys only `agent` and `subagentStatusLine` there. */
export function ownSettings(
  tree: Tree,
  declarations: readonly Declaration[],
  findings: Finding[],
): Declaration | undefined {
  const own = tree.has(SETTINGS_FILE) && attempt(findings, SETTINGS_FILE, () => readDeclaration(tree, SETTINGS_FILE));
  const inline = declarations.flatMap(({ file, fields: { settings } }) =>
    isRecord(settings) ? [{ file, fields: settings }] : [],
  );
  return [...(own ? [own] : []), ...inline].find(({ fields }) => fields.agent ?? fields.subagentStatusLine);
}

/** The declarations, with what Claude Code reads under `experimental` at their top. */
export function withExperimental(declarations: readonly Declaration[]): Declaration[] {
  return declarations.map(({ file, fields }) => ({
    file,
    fields: { ...fields, ...(isRecord(fields.experimental) && fields.experimental) },
  }));
}

function channelsOf(
  declarations: readonly Declaration[],
  servers: ReadonlyMap<string, string>,
  findings: Finding[],
): NonNullable<PluginSource["channels"]> {
  const { file = "", fields = {} } = declarations.find(({ fields }) => fields.channels) ?? {};
  return listOf(fields.channels).flatMap((channel) => {
    const server = isRecord(channel) && [...servers].find(([, written]) => written === channel.server)?.[0];
    if (server) return defined({ server, displayName: asText(channel.displayName) });
    findings.push(finding("skipped", file, "a channel names no server of the plugin, and is left out"));
    return [];
  });
}

function themesOf(tree: Tree, declarations: readonly Declaration[]): string[] {
  const named = withExperimental(declarations).flatMap(({ fields }) =>
    listOf(fields.themes).flatMap((one) => asText(one) ?? []),
  );
  const places = named.length > 0 ? named.map(cleanPath) : ["themes"];
  return tree.files.flatMap(({ path }) =>
    path.endsWith(".json") && places.some((place) => isWithin(place, path)) ? path : [],
  );
}

/** Whether the plugin gives the model's shell programs, which may use any file of the plugin. */
export function hasPrograms(tree: Tree, plugin: PluginSource | undefined): boolean {
  return plugin !== undefined && tree.under(PROGRAMS).some(({ executable }) => executable);
}

/** Claude Code loads no rules from a plugin, so there they count only if it is Cursor's plugin too. */
export function loadsRules(tree: Tree, declarations: readonly Declaration[]): boolean {
  return !isClaudePlugin(declarations) || tree.has(".cursor-plugin/plugin.json");
}
