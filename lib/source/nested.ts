import { SkillociError } from "../errors.ts";
import { isWithin } from "../support/files.ts";
import { shellWord } from "../support/programs.ts";
import type { SourceSkill } from "./skills.ts";
import type { Tree } from "./tree.ts";

const OWN_MANIFEST = /^(.+)\/skilloci\.ya?ml$/;
const PLUGIN_MANIFEST = /^(.+)\/(\.[a-z]+-plugin\/plugin|gemini-extension)\.json$/;

/**
 * For a folder that declares no bundle itself. Read as one, it would give the skills of the bundles below it without
 * their hooks, and so without their guards.
 */
export function refuseNestedBundles(tree: Tree, skills: readonly SourceSkill[]): void {
  const foldersOf = (pattern: RegExp): string[] => tree.files.flatMap(({ path }) => pattern.exec(path)?.[1] ?? []);
  const paths = skills.map(({ skill }) => skill.path);
  const own = foldersOf(OWN_MANIFEST);
  // A skill that is also a plugin is still a skill.
  const plugins = foldersOf(PLUGIN_MANIFEST).filter((folder) => !paths.includes(folder));
  const folders = [...new Set([...own, ...plugins])].sort();
  const isMixedUp = (folder: string): boolean => paths.some((path) => isWithin(folder, path));
  if (paths.length > 0 ? !folders.some(isMixedUp) : own.length === 0) return;
  throw new SkillociError("invalid-input", `${tree.root} is no bundle itself, but holds some. Which one is meant?`, {
    details: folders,
    hint: `Name its folder, as in ${shellWord(`./${folders[0]}`)}. To join them, list them under \`sources:\` in a skilloci.yaml here.`,
  });
}
