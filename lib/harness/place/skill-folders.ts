import { dirname, posix } from "node:path";
import { effectOfSkillFile } from "../../bundle/active.ts";
import type { BundleIndex, Skill } from "../../bundle/model.ts";
import { filesUnder } from "../../bundle/paths.ts";
import type { FileContent } from "../../install/desired.ts";
import { compareText } from "../../support/json.ts";
import { locate, type Site, skillFolders } from "../locations.ts";
import { isWritten, supportOf } from "../tiers.ts";
import type { Installation } from "./placement.ts";

/**
 * Picks few folders that reach every harness, given each one's folders with the best first.
 * The order of the harnesses makes no difference.
 */
export function coverWithFolders(choices: readonly (readonly string[])[]): string[] {
  const chosen = new Set(choices.flatMap((folders) => (folders.length === 1 ? folders : [])));
  for (;;) {
    const left = choices.filter((folders) => folders.length > 0 && !folders.some((folder) => chosen.has(folder)));
    const [best] = [...new Set(left.flat())]
      .map((folder) => {
        const ranks = left.map((folders) => folders.indexOf(folder)).filter((rank) => rank >= 0);
        return { folder, reach: ranks.length, rank: ranks.reduce((sum, rank) => sum + rank) };
      })
      .sort((a, b) => b.reach - a.reach || a.rank - b.rank || compareText(a.folder, b.folder));
    if (!best) return [...chosen].sort();
    chosen.add(best.folder);
  }
}

/** A harness that gets a plugin needs no folder, and would show a neighbour's copy in its own folder as a second skill. */
export function skillChoices(site: Installation, all: readonly Installation[]): string[] {
  const avoided = all.flatMap((one) => (one.plugin ? foldersOf(one) : []));
  const folders = site.plugin ? [] : foldersOf(site);
  const others = folders.filter((folder) => !avoided.includes(folder));
  return others.length > 0 ? others : folders;
}

/**
 * For a harness without commands. Its own folder keeps them from neighbours that have the real thing,
 * but where it reads a folder that has to hold them anyway, a second copy would show each twice.
 */
export function commandSkillFolder(site: Site, all: readonly Site[]): string | undefined {
  const wanted = all.filter(({ profile }) => !profile.commands).map(ownSkillFolder);
  return foldersOf(site).find((folder) => wanted.includes(folder));
}

export function ownSkillFolder(site: Site): string | undefined {
  const folders = foldersOf(site);
  return folders.find((folder) => dirname(folder) === locate("{own}", site)) ?? folders[0];
}

/** The folders in which we may write skills for the harness. */
export function foldersOf({ profile, scope, project, context }: Site): string[] {
  return isWritten(supportOf(profile, "skills", scope)) ? skillFolders(profile, scope, project, context) : [];
}

/** Each skill's files by their path inside it, keyed by the skill's name. */
export function skillContents(bundle: BundleIndex): Map<string, Map<string, FileContent>> {
  return new Map(bundle.components.skills.map((skill) => [skill.name, filesOfSkill(bundle, skill)]));
}

/** Without the files from which a harness would start code by itself. */
export function filesOfSkill({ files }: BundleIndex, skill: Skill): Map<string, FileContent> {
  const start = skill.path === "." ? 0 : skill.path.length + 1;
  const contents = new Map<string, FileContent>();
  for (const { path, size, sha256, executable } of filesUnder(files, skill.path)) {
    if (effectOfSkillFile(path.slice(start))) continue;
    contents.set(
      path.slice(start),
      executable ? { size, sha256, executable, from: path } : { size, sha256, from: path },
    );
  }
  return contents;
}

/** The skill as it is in each of the author's copies for some harnesses. */
export function variantsOf(skill: Skill): Skill[] {
  return (skill.variants ?? []).map((folder) => ({ ...skill, path: posix.join(skill.origin ?? ".", folder) }));
}
