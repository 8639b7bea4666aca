import type { Declaration } from "../bundle/hook-dialects/manifest.ts";
import type { Components } from "../bundle/model.ts";
import { pathInSkill } from "../bundle/paths.ts";
import { defined, unlessEmpty } from "../support/values.ts";
import { withAccess } from "./access.ts";
import { markedInTexts, readSettings } from "./declared-settings.ts";
import { claudePluginOf } from "./dialects/claude-plugin.ts";
import { foreignParts } from "./dialects/foreign-parts.ts";
import { readLanguageServers } from "./dialects/language-servers.ts";
import { routerOf } from "./dialects/plugin.ts";
import { readExtras } from "./extras.ts";
import type { Finding } from "./findings.ts";
import { readInstructions } from "./instructions.ts";
import type { Manifest } from "./manifest.ts";
import { type Programs, readPrograms } from "./programs.ts";
import { readPrompts } from "./prompts.ts";
import { settingsOf } from "./settings.ts";
import { findSkillFolders } from "./skill-folders.ts";
import { readSkills, type SourceSkill } from "./skills.ts";
import type { Tree } from "./tree.ts";

/** A file that declares a component. */
interface ComponentFile {
  /** On disk. */
  readonly file: string;
  /** In the bundle. */
  readonly path: string;
  readonly header?: Readonly<Record<string, unknown>>;
  /** What is packed in the file's place. */
  readonly repaired?: Buffer;
}

export interface FoundComponents {
  readonly components: Components;
  readonly programs: Programs;
  /** Each is followed by its variants. */
  readonly skills: readonly SourceSkill[];
  /** Folders of skills that were not chosen. */
  readonly otherSkills: readonly string[];
  /** The files of the components that are a single file, as they are named on disk. */
  readonly singles: readonly string[];
  readonly files: readonly ComponentFile[];
}

export function readComponents(
  tree: Tree,
  manifest: Manifest,
  plugin: readonly Declaration[],
  topName: string,
  findings: Finding[],
): FoundComponents {
  findings.push(...foreignParts(tree, plugin));
  const folders = findSkillFolders(tree, manifest, plugin, findings);
  const originals = readSkills(tree, folders, topName, findings);
  const search = { tree, manifest, plugin, isOneSkill: plugin.length === 0 && folders.chosen[0] === "." };
  const [commands, agents] = [readPrompts("commands", search, findings), readPrompts("agents", search, findings)];
  const extras = readExtras(search, findings);
  const instructions = readInstructions(tree, manifest, plugin, findings);
  const programs = readPrograms(tree, manifest, plugin, findings);
  const languageServers = readLanguageServers(tree, plugin, findings);
  const settings = markedInTexts(readSettings(manifest, plugin, findings), () =>
    [...originals, ...commands, ...agents].map(({ file }) => tree.read(file)),
  );
  const serverNames = new Map(programs.servers.map(({ name, written }) => [name, written]));
  const native = claudePluginOf(tree, plugin, serverNames, findings);
  const omitted = findings.filter(({ rule }) => rule === "not-carried" || rule === "skipped");
  const components: Components = defined({
    skills: originals.map(({ skill }) => skill),
    commands: commands.map(({ prompt }) => prompt),
    agents: agents.map(({ prompt }) => prompt),
    hooks: programs.hooks.map(({ hook }) => hook),
    mcpServers: Object.fromEntries(programs.servers.map(({ name, server }) => [name, server])),
    settings: unlessEmpty(settings),
    extras: unlessEmpty(extras.map(({ extra }) => extra)),
    languageServers: unlessEmpty(languageServers),
    omitted: unlessEmpty(omitted.map(({ file, message }) => `${file}: ${message}`)),
    plugin: native,
    instructions: unlessEmpty(instructions.map(({ path, harness }) => defined({ path, harness }))),
    router: manifest.router ?? routerOf(plugin),
    ...settingsOf(manifest),
  });

  const skills = originals.flatMap((entry) => [entry, ...(entry.variants ?? [])]);
  const taken = new Set(skills.map(({ skill }) => skill.path));
  const singles = [
    ...[...commands, ...agents].map((entry) => ({ ...entry, path: entry.prompt.path })),
    ...extras.map(({ extra: { path }, repaired }) => ({ file: path, path, repaired })),
    ...instructions.map((entry) => ({ ...entry, file: entry.path })),
  ];
  return {
    components: withAccess(components, manifest.access),
    programs,
    skills,
    otherSkills: [...folders.chosen, ...folders.others].filter((path) => !taken.has(path)),
    singles: singles.map(({ file }) => file),
    files: [...skills.map((entry) => ({ ...entry, path: pathInSkill(entry.skill, "SKILL.md") })), ...singles],
  };
}
