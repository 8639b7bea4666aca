import { LIMITS } from "../bundle/limits.ts";
import type { Components } from "../bundle/model.ts";
import { templatesOf } from "../bundle/placeholders.ts";
import { isMarkdown, isScriptFile, leavesItsSkill, referencesIn } from "../bundle/references.ts";
import { headersHelperOf } from "../bundle/server-options.ts";
import { textOf } from "../support/files.ts";
import { PLUGIN_ROOT } from "./dialects/spellings.ts";
import { isAbout } from "./selection.ts";
import { enclosing, type Tree } from "./tree.ts";

export const FOR_PEOPLE = /(^|\/)(README|CHANGELOG)\.md$/i;

/** Whether a hook or a server runs from the plugin's tree. */
export function runsOwnCode({ hooks, mcpServers, languageServers = [] }: Components): boolean {
  const commands = [...Object.values(mcpServers).flatMap(templatesOf), JSON.stringify(languageServers)];
  return (
    Object.values(mcpServers).some(headersHelperOf) ||
    hooks.some(({ native }) => !native) ||
    commands.some((text) => text.search(PLUGIN_ROOT) >= 0)
  );
}

/** Whether a skill, or one of the components that are a single file, names files that belong to no component. */
export function reachesIntoTree(tree: Tree, { skills }: Components, singles: readonly string[]): boolean {
  const owners = new Set([...skills.map(({ path }) => path), ...singles]);
  const isSpare = (path: string): boolean => enclosing(owners, path) === undefined && !isAbout(path);
  // Most large sources are skills alone, and need not be searched.
  if (!tree.files.some(({ path }) => isSpare(path))) return false;
  return tree.files.some(({ path: file, size }) => {
    const owner = enclosing(owners, file);
    if (owner === undefined || size > LIMITS.textBytes || FOR_PEOPLE.test(file)) return false;
    const where = { files: tree.files, file, skill: owner === file ? undefined : owner };
    if (owner !== file && !isMarkdown(file))
      return isScriptFile(file) && leavesItsSkill(textOf(tree.read(file)), where);
    return referencesIn(textOf(tree.read(file)), where).some(
      ({ kind, target, exists }) => exists && (kind === "root" || isSpare(target)),
    );
  });
}
