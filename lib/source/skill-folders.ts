import { posix } from "node:path";
import type { Declaration } from "../bundle/hook-dialects/manifest.ts";
import { LIMITS } from "../bundle/limits.ts";
import { cleanPath } from "../bundle/paths.ts";
import { SkillociError } from "../errors.ts";
import { isWithin } from "../support/files.ts";
import { compareText } from "../support/json.ts";
import { listOf } from "../support/values.ts";
import { loadsUsualSkills } from "./dialects/claude-plugin.ts";
import { listedPaths } from "./dialects/plugin.ts";
import { HARNESS_FOLDER } from "./dialects/spellings.ts";
import { attempt, type Finding, finding } from "./findings.ts";
import { MANIFEST_FILE, type Manifest, manifestFileOf } from "./manifest.ts";
import { choose } from "./patterns.ts";
import { enclosing, type Tree } from "./tree.ts";

export interface SkillFolders {
  /** Each folder's SKILL.md, as it is spelled on disk. */
  readonly files: ReadonlyMap<string, string>;
  /** Originals come before what may be copies of them. */
  readonly chosen: readonly string[];
  readonly others: readonly string[];
  /** Those that the harness calls by their folders, so that two may give one `name`. */
  readonly calledByFolder: ReadonlySet<string>;
}

const SKILL_FILE = /(^|\/)skill\.md$/i;
const SAMPLES = /(^|\/)(_?templates?|tests?|__tests__|testdata|fixtures|examples?|evals?|vendor|dist|build)(\/|$)/i;

export function findSkillFolders(
  tree: Tree,
  manifest: Manifest,
  plugin: readonly Declaration[],
  findings: Finding[],
): SkillFolders {
  const files = new Map<string, string>();
  for (const { path } of tree.files) {
    const folder = SKILL_FILE.test(path) && posix.dirname(path);
    if (!folder || files.has(folder)) continue;
    // A page about skills, or a command, may be called skill.md too.
    if (path.endsWith("SKILL.md") || isLooseSkill(tree, path)) files.set(folder, path);
  }
  const all = [...files.keys()];
  const usual = usualFolders(all, plugin.length > 0, manifestFileOf(tree) !== undefined);
  const patterns =
    manifest.skills === undefined
      ? attempt(findings, plugin[0]?.file ?? "", () => listedPaths(plugin, "skills"))
      : listOf(manifest.skills);
  const choice = patterns && choose(all, patterns, usual);
  for (const pattern of choice?.unmatched ?? []) {
    const file = manifest.skills ? MANIFEST_FILE : (plugin.find(({ fields }) => fields.skills)?.file ?? MANIFEST_FILE);
    // Templates for plugin manifests name the usual folder whether or not there is one.
    if (manifest.skills || cleanPath(pattern) !== "skills") {
      findings.push(finding("missing-file", file, `\`skills\` names ${pattern}, which holds no SKILL.md`));
    }
  }
  // A plugin manifest that only names other folders adds to skills/.
  const adds = !manifest.skills && patterns?.length && !patterns.some((path) => isWithin("skills", cleanPath(path)));
  const always =
    !manifest.skills && loadsUsualSkills(plugin) ? usual.filter((one) => posix.dirname(one) === "skills") : [];
  const wanted = new Set([...(choice?.chosen ?? usual), ...(adds ? usual.filter(isInSkills) : always)]);
  const chosen = outermost([...wanted]);
  if (chosen.length > LIMITS.skills) {
    throw new SkillociError("limit-exceeded", `${tree.root} holds more than ${LIMITS.skills} skills`, {
      hint: "Split it into several bundles with `skills:` in skilloci.yaml.",
    });
  }
  const rank = (folder: string): number =>
    4 * Number(tree.get(files.get(folder) ?? "")?.linked ?? false) +
    2 * Number(HARNESS_FOLDER.test(folder)) +
    Number(!isInSkills(folder) && folder !== ".");
  const taken = new Set(chosen);
  return {
    files,
    calledByFolder: new Set(always),
    chosen: chosen.sort((a, b) => rank(a) - rank(b) || compareText(a, b)),
    others: all.filter((folder) => enclosing(taken, folder) === undefined),
  };
}

function isLooseSkill(tree: Tree, path: string): boolean {
  if (/^skills\/[^/]+\/[^/]+$/.test(path)) return true;
  return !/^(commands|agents|docs)\//.test(path) && /^description:/m.test(tree.read(path).toString());
}

function isInSkills(folder: string): boolean {
  return isWithin("skills", folder);
}

function usualFolders(all: readonly string[], isPlugin: boolean, hasManifest: boolean): readonly string[] {
  const inSkills = all.filter(isInSkills);
  if (isPlugin && inSkills.length > 0) return inSkills;
  // The author of a skilloci.yaml lists further skills there.
  if (all.includes(".")) return all.filter((folder) => folder === "." || !(hasManifest || isMaterial(folder)));
  const real = all.filter((folder) => isInSkills(folder) || !SAMPLES.test(posix.dirname(folder)));
  const visible = real.filter(
    (folder) => isInSkills(folder) || !(HARNESS_FOLDER.test(folder) || /^_?template$/.test(folder)),
  );
  if (isPlugin || visible.length > 0) return visible;
  return real.length > 0 ? real : all;
}

/** Below a skill at the top, a SKILL.md in such a folder is a sample or a copy, and no further skill. */
function isMaterial(folder: string): boolean {
  return !isInSkills(folder) && (SAMPLES.test(folder) || /^(references?|assets|docs)\/|(^|\/)\./.test(folder));
}

/** A skill inside another is that skill's content, unless that one is the whole source. */
function outermost(folders: readonly string[]): string[] {
  const set = new Set(folders);
  return folders.filter((folder) => (enclosing(set, posix.dirname(folder)) ?? ".") === ".");
}
