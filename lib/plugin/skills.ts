import { posix } from "node:path";
import type { Bundle, Skill } from "../bundle/model.ts";

/** Skills that are not direct children of `skills/`, which is all that some formats read. */
export function misplacedSkills(bundle: Bundle): Skill[] {
  return bundle.components.skills.filter(({ path }) => posix.dirname(path) !== "skills");
}

/** For a manifest's `skills`: the one usual folder if it holds them all, else each skill's own. */
export function skillFolders(bundle: Bundle): string[] {
  const { skills } = bundle.components;
  if (skills.length > 0 && misplacedSkills(bundle).length === 0) return ["./skills/"];
  return skills.map(folderOf);
}

export function folderOf({ path }: Skill): string {
  return path === "." ? "./" : `./${path}/`;
}
