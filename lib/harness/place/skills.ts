import { dirname, join, posix } from "node:path";
import type { BundleIndex, Skill } from "../../bundle/model.ts";
import type { DesiredFolder } from "../../install/desired.ts";
import { realPathOf } from "../../support/files.ts";
import { locate } from "../locations.ts";
import { SHARED_SKILLS } from "../profiles/shared.ts";
import type { Rewriter, TextDestination } from "../texts/rewriter.ts";
import { withPrefix } from "./clashes.ts";
import { contentOf, type Installation } from "./placement.ts";
import { filesOfSkill, foldersOf, variantsOf } from "./skill-folders.ts";

export const POLICY_FILE = "agents/openai.yaml";
export const USER_ONLY_POLICY = contentOf(Buffer.from("policy:\n  allow_implicit_invocation: false\n"));

/** Each skill in each of the chosen folders, as the harnesses that read that folder need it. */
export function placeSkills(
  bundle: BundleIndex,
  roots: readonly string[],
  sites: readonly Installation[],
  rewriter: Rewriter,
): DesiredFolder[] {
  const plain = new Map(bundle.components.skills.map((skill) => [skill, filesOfSkill(bundle, skill)]));
  return roots.flatMap((root) => {
    // The user may have linked one harness's folder to another's, and one folder has one content.
    const twins = roots.filter((other) => realPathOf(other) === realPathOf(root));
    const [first = root] = twins;
    const [site, ...others] = readersOf(twins, sites);
    return Array.from(plain, ([skill, files]) => {
      if (!site) return { path: join(root, skill.name), files, source: skill.path };
      const readers = { sites: [site, ...others], skills: first } as const;
      const copy = variantFor(skill, first, sites);
      const source = copy === skill ? files : filesOfSkill(bundle, copy);
      return {
        path: join(root, rewriter.skillName(skill.name, readers)),
        files: adapted(copy, source, readers, rewriter),
        source: copy.path,
      };
    });
  });
}

/** The harnesses that read this folder, vendored ones first. */
export function readersOf(folders: readonly string[], sites: readonly Installation[]): Installation[] {
  return sites
    .filter((site) => !site.plugin && foldersOf(site).some((folder) => folders.includes(folder)))
    .sort((a, b) => Number(b.vendored) - Number(a.vendored));
}

/** The author's copy for a harness's own folder; else the shared copy, unless the original was written for this reader. */
function variantFor(skill: Skill, root: string, sites: readonly Installation[]): Skill {
  if (!skill.variants) return skill;
  const owner = sites.find((site) => dirname(root) === locate("{own}", site))?.profile;
  const copyIn = (folder: string): Skill | undefined =>
    variantsOf(skill).find(({ path }) => posix.dirname(path) === posix.join(skill.origin ?? ".", folder));
  const own = owner && copyIn(`${owner.folder.project}/skills`);
  return own ?? (owner?.skillVariable ? undefined : copyIn(SHARED_SKILLS)) ?? skill;
}

/** The same map where nothing changes, so that the copies of a skill share their hashes. */
export function adapted(
  skill: Skill,
  files: DesiredFolder["files"],
  readers: TextDestination,
  rewriter: Rewriter,
): DesiredFolder["files"] {
  const { sites, skills = "" } = readers;
  const { texts, userOnly } = sites[0].index;
  const needsPolicy = userOnly.includes(skill.name) && sites.some(({ profile }) => profile.userOnlySkills === "policy");
  const gated = gatedFiles(skill, sites);
  if (texts.size + gated.size === 0 && !needsPolicy) return files;
  const installed = rewriter.skillName(skill.name, readers);
  const own = ownFolder(join(skills, installed), sites);
  const result = new Map(
    Array.from(files, ([name, file]) => {
      const subject = { path: String(file.from), part: skill };
      const around = { ...readers, own: name === "SKILL.md" ? own : undefined };
      const bytes = gated.get(subject.path);
      if (!bytes) return [name, rewriter.content(file, subject, around)];
      return [name, contentOf(name === "SKILL.md" ? rewriter.rewrite(bytes, name, subject, around) : bytes)];
    }),
  );
  const main = installed === skill.name ? undefined : result.get("SKILL.md")?.from;
  const text = typeof main === "string" ? sites[0].adapter.text?.(main) : main;
  if (text) result.set("SKILL.md", contentOf(withPrefix(text, installed.slice(0, -skill.name.length), skill.name)));
  if (needsPolicy && !result.has(POLICY_FILE)) result.set(POLICY_FILE, USER_ONLY_POLICY);
  return [...result].every(([name, file]) => files.get(name) === file) ? files : result;
}

/** The gated files that replace a skill's own, by path. In a shared folder, a harness that runs inline shell decides. */
function gatedFiles(skill: Skill, sites: TextDestination["sites"]): Map<string, Buffer> {
  const { vendored } = sites[0];
  const { index, adapter } = sites.find((site) => site.vendored === vendored && site.profile.skillShell) ?? sites[0];
  const own = index.files.filter(({ slot, item }) => slot === "skill-files" && item === skill.name);
  return new Map(own.map(({ name, from }) => [name, adapter.read(from)]));
}

/** How a SKILL.md can name its own folder, if any of its readers has a variable for that. */
export function ownFolder(folder: string, sites: readonly Installation[]): TextDestination["own"] {
  const variable = sites.map(({ profile }) => profile.skillVariable).find(Boolean);
  const isKnownToAll = sites.every(({ profile }) => profile.skillVariable === variable);
  return variable
    ? { folder, variable, legend: isKnownToAll ? undefined : `${variable} is this skill's folder.` }
    : undefined;
}
