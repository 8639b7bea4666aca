// Which of a plugin's files the harness loads. Only the chosen parts may be among them.
import { posix } from "node:path";
import { effectOfSkillFile } from "../../../bundle/active.ts";
import type { BundleIndex, ExtraKind } from "../../../bundle/model.ts";
import { foldPath } from "../../../bundle/paths.ts";
import { defined, unlessEmpty } from "../../../support/values.ts";
import type { PluginDialect } from "../../plugin-dialect.ts";
import { INSTRUCTIONS } from "../../texts/tree.ts";

/** The harness finds these by itself, whatever the manifest lists. */
const FOUND_SKILL = /^(skills\/([^/]+\/)?)?skill\.md$/;

/** The manifest's lists of parts. A list takes the place of the usual folder, and subfolders then drop out of names. */
export function partLists(bundle: BundleIndex): Record<string, string[] | undefined> {
  const { skills, commands, agents, extras = [], plugin } = bundle.components;
  const folders = commandFolders(bundle);
  const extrasOf = (kind: ExtraKind): string[] => listOf(extras.filter((extra) => extra.kind === kind));
  const elsewhere = commands.filter(({ path }) => !folders.some((folder) => path.startsWith(`${folder}/`)));
  const areUsual = !plugin?.agents && agents.every(({ path }) => path.startsWith("agents/"));
  return defined({
    skills: unlessEmpty(listOf(skills.filter(({ path }) => posix.dirname(path) !== "skills"))),
    commands: unlessEmpty(listOf([...folders.map((path) => ({ path })), ...elsewhere])),
    agents: areUsual ? undefined : listOf(agents),
    workflows: extrasOf("workflows"),
    outputStyles: extrasOf("outputStyles"),
  });
}

/** Tells the files that would be loaded though they are no part, such as an excluded skill or the author's hooks.json. */
export function strayTest(bundle: BundleIndex, { active }: PluginDialect): (path: string) => boolean {
  const pattern = new RegExp(active);
  const scanned = ["commands", "agents", ...commandFolders(bundle)].map((folder) => `${foldPath(folder)}/`);
  return (written) => {
    const path = foldPath(written);
    if (pattern.test(path) || FOUND_SKILL.test(path) || effectOfSkillFile(path)) return true;
    return INSTRUCTIONS.test(written) || (path.endsWith(".md") && scanned.some((folder) => path.startsWith(folder)));
  };
}

/** The folders whose Markdown files are all commands. */
function commandFolders({ components: { commands, skills, plugin } }: BundleIndex): string[] {
  const holds = (folder: string, parts: readonly { readonly path: string }[]): boolean =>
    parts.some(({ path }) => path.startsWith(`${folder}/`));
  return (plugin?.commands ?? ["commands"]).filter((folder) => holds(folder, commands) && !holds(folder, skills));
}

function listOf(parts: readonly { readonly path: string }[]): string[] {
  return parts.map(({ path }) => (path === "." ? "./" : `./${path}`));
}
