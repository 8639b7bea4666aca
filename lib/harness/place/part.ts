import { join } from "node:path";
import type { BundleIndex } from "../../bundle/model.ts";
import { namedParts } from "../../bundle/plugin-names.ts";
import type { AdapterFile } from "../adapter/format.ts";
import { isInert } from "../texts/anchor.ts";
import { type Rewriter, stemOf, type TextDestination } from "../texts/rewriter.ts";
import { withPrefix } from "./clashes.ts";
import { hookModuleAt } from "./entry.ts";
import { placeLanguageServer } from "./language-server.ts";
import { contentOf, type Installation, type Placed, placeFile } from "./placement.ts";
import { ownSkillFolder } from "./skill-folders.ts";
import { ownFolder, POLICY_FILE, readersOf, USER_ONLY_POLICY } from "./skills.ts";

/** One harness's share of a render. */
export interface PartPlacing {
  readonly bundle: BundleIndex;
  readonly site: Installation;
  readonly sites: readonly Installation[];
  /** The folder that holds this harness's skills. */
  readonly skills: string | undefined;
  readonly rewriter: Rewriter;
}

/** Places a file of the adapter, with its names and paths rewritten for this install. */
export function placePart(file: AdapterFile, placing: PartPlacing): Placed[] {
  const { bundle, site, skills, rewriter } = placing;
  if (file.slot === "language-servers") return placeLanguageServer(file, placing);
  // The plugin's manifest has these.
  if (file.slot === "attached-hooks") return [];
  const generated = site.adapter.read(file.from);
  const bytes = file.slot === "hook-plugin" ? hookModuleAt(generated, site) : generated;
  if (!bytes) return [];
  // Its text is a string inside JavaScript.
  if (file.slot === "router-plugin") return placeFile(file, bytes, site);
  const isRouter = file.component === "router";
  const [kind, item] = isRouter ? ["skills", bundle.components.router] : [file.component, file.item];
  const part =
    file.component === "skills" ? undefined : namedParts(bundle).find((one) => one.kind === kind && one.name === item);
  const instructions = kind === "instructions" && bundle.components.instructions?.find(({ path }) => path === item);
  if (instructions) {
    const subject = { path: instructions.path, part: { ...instructions, name: file.name } };
    return placeFile(file, rewriter.rewrite(bytes, instructions.path, subject, { sites: [site], skills }), site);
  }
  if (!part) return placeFile(file, bytes, site);

  const clash = rewriter.renamed(site.profile).find((one) => one.kind === part.kind && one.name === part.name);
  const name = clash ? clash.prefix + file.name.replaceAll("/", "-") : file.name;
  const isSkill = file.slot === "command-skills";
  const render = (own?: TextDestination["own"]): Buffer => {
    const subject = { path: isRouter ? `${part.path}/SKILL.md` : part.path, part };
    const readers = { sites: [site], skills, own } as const;
    const text = rewriter.rewrite(bytes, isSkill ? "SKILL.md" : name, subject, readers);
    return clash ? withPrefix(text, clash.prefix, stemOf(file, site.profile)) : text;
  };
  const renamed = { ...file, name };
  const placed = isSkill
    ? asSkill(renamed, render(), site)
    : (asPortableSkill(renamed, render, placing) ?? placeFile(renamed, render(), site));
  const sourceFile = isRouter ? undefined : part.path;
  return placed.map((one) => ({
    ...one,
    ...(one.file && { file: { ...one.file, sourceFile } }),
    ...(one.folder && { folder: { ...one.folder, sourceFile } }),
  }));
}

/** A command that only the user may start goes where no other harness would offer it to the model. */
function asSkill({ component, name, userOnly }: AdapterFile, bytes: Buffer, site: Installation): Placed[] {
  const where = userOnly ? ownSkillFolder(site) : site.commandSkills;
  if (!where) return [];
  const files = new Map([["SKILL.md", contentOf(bytes)]]);
  if (userOnly && site.profile.userOnlySkills === "policy") files.set(POLICY_FILE, USER_ONLY_POLICY);
  return [{ component, where, folder: { path: join(where, name.replaceAll("/", "-")), files } }];
}

/** A command that cannot hold the project's path finds it as a skill, and is called by the same name. */
function asPortableSkill(
  file: AdapterFile,
  render: (own?: TextDestination["own"]) => Buffer,
  { bundle, site, sites }: PartPlacing,
): Placed[] | undefined {
  const where = ownSkillFolder(site);
  if ((!site.vendored && isInert(site.project)) || file.slot !== "commands" || !site.profile.skillVariable || !where)
    return undefined;
  const name = stemOf(file, site.profile);
  const readers = readersOf([where], sites).filter(({ vendored }) => vendored === site.vendored);
  const isTaken = name.includes("/") || bundle.components.skills.some((skill) => skill.name === name);
  if (isTaken || (file.userOnly && readers.some(({ profile }) => profile.userOnlySkills !== "frontmatter"))) {
    return undefined;
  }
  const path = join(where, name);
  const bytes = render(ownFolder(path, readers));
  if (bytes.equals(render())) return undefined;
  return [{ component: file.component, where, folder: { path, files: new Map([["SKILL.md", contentOf(bytes)]]) } }];
}
