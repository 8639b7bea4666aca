import { readFileSync } from "node:fs";
import { basename, posix } from "node:path";
import { collisions, pathProblem } from "../bundle/paths.ts";
import { INSTALLED_SKILLS, PERSONAL_FILE, PROJECT_SETTINGS } from "./dialects/spellings.ts";
import { type Finding, finding } from "./findings.ts";
import { MANIFEST_FILE } from "./manifest.ts";
import { noticesAbove } from "./notices.ts";
import { choose } from "./patterns.ts";
import { LFS_POINTER } from "./rules/content.ts";
import { PRIVATE_KEY } from "./rules/secrets.ts";
import type { SourceSkill } from "./skills.ts";
import { enclosing, Tree, type TreeFile } from "./tree.ts";

interface Wanted {
  readonly skills: readonly SourceSkill[];
  /** Further files and folders that are components. */
  readonly paths: readonly string[];
  /** The path in the bundle of each file that has another on disk. */
  readonly renamed: ReadonlyMap<string, string>;
  /** The author's `files:`, which is packed in place of the whole tree. */
  readonly patterns?: readonly string[];
  /** Scripts reach across the plugin tree, so a bundle that needs any of it carries all. */
  readonly wholeTree: boolean;
  /** Only a text reaches into the tree, so a file there that cannot ship is left out and does not stop the push. */
  readonly isLenient: boolean;
  /** Folders of skills that were not chosen. */
  readonly unwanted: readonly string[];
}

const ABOUT = /^(readme|licen[cs]e|copying|notice|third[_-]party[_-]notices)([.-][^/]*)?$/i;
/** These shape the bundle even before git tracks them, so committing them changes nothing. */
const READ_ANYWAY = /^(skilloci\.(ya?ml|pins\.json)|skill\.md)$/i;
const DECLARING = /^(skills|commands|agents|hooks)(\/|$)|^\.?mcp\.json$|^skilloci\.|(^|\/)SKILL\.md$/;
const ENV_FILE = /^\.env(rc|\.(?!(.*\.)?(example|sample|template|dist)$).*)?$|^\.(netrc|git-credentials|pypirc)$/;
const KEY_FILE = /\.(key|pem)$|^id_(rsa|dsa|ecdsa|ed25519)$/;
const MAX_KEY_BYTES = 65_536;
/** What our own commands leave in the folder where they ran. */
const OUR_OUTPUT = /^(skilloci\.lock\.json|[^/]+\.tar)$/;

export function isAbout(path: string): boolean {
  return ABOUT.test(path);
}

/** The files to pack, under the paths that they have in the bundle. */
export function selectFiles(tree: Tree, wanted: Wanted, findings: Finding[]): Tree {
  const components = new Set([...wanted.skills.map(({ skill }) => skill.path), ...wanted.paths]);
  const layouts = tree.files.filter(({ path }) => path.endsWith("/oci-layout")).map(({ path }) => posix.dirname(path));
  const sources = new Set(wanted.skills.map(({ file }) => tree.get(file)?.location));
  // Where a chosen skill is a link, scripts may still name the folder that it leads to.
  const isLinkedTo = (folder: string): boolean => {
    const file = tree.get(`${folder}/SKILL.md`);
    return file !== undefined && !file.linked && sources.has(file.location);
  };
  const unwanted = new Set([...wanted.unwanted.filter((folder) => folder !== "." && !isLinkedTo(folder)), ...layouts]);
  const either = { has: (path: string): boolean => components.has(path) || unwanted.has(path) };
  const isComponent = (path: string): boolean => (enclosing(components, path) ?? ".") !== ".";
  const isSpare = (path: string): boolean => wanted.isLenient && enclosing(components, path) === undefined;
  const listed = wanted.patterns && listedFiles(tree, wanted.patterns, findings);
  const notices = noticesAbove(tree, [...components, ...(listed ?? [])]);
  const isLockOfScript = (path: string): boolean =>
    path.endsWith(".py.lock") && tree.get(path.slice(0, -".lock".length))?.tracked === true;
  const isWanted = (path: string, tracked: boolean): boolean => {
    const nearest = enclosing(either, path) ?? ".";
    if (notices.has(path) && tracked) return true;
    if (nearest !== ".") return components.has(nearest);
    if (INSTALLED_SKILLS.test(path)) return false;
    if (!listed?.has(path) && (listed || !wanted.wholeTree)) {
      return components.has(".") ? !PROJECT_SETTINGS.test(path) : tracked && ABOUT.test(path);
    }
    return tracked || isLockOfScript(path) || READ_ANYWAY.test(path);
  };

  for (const { finding: problem, tracked, holdsSkill } of tree.badLinks) {
    const hidesComponent = DECLARING.test(problem.file) || (holdsSkill && !problem.file.startsWith("."));
    if (hidesComponent) findings.push(problem);
    else if (isWanted(problem.file, tracked)) {
      findings.push(isSpare(problem.file) ? finding("left-out", problem.file, problem.message) : problem);
    }
  }

  const { renamed } = wanted;
  const untracked: string[] = [];
  const files = tree.files.flatMap((file) => {
    if (!isWanted(file.path, file.tracked)) {
      if (!file.tracked && isWanted(file.path, true) && !OUR_OUTPUT.test(file.path)) untracked.push(file.path);
      return [];
    }
    const reason = reasonToLeaveOut(file, isComponent(file.path)) ?? (isSpare(file.path) ? faultOf(file) : undefined);
    const problem = pathProblem(file.path);
    if (reason) findings.push(finding("left-out", file.path, reason));
    else if (problem) findings.push(finding("unportable-path", file.path, problem));
    else return [renamed.has(file.path) ? { ...file, path: renamed.get(file.path) ?? file.path } : file];
    return [];
  });
  const declaring = new Set([...wanted.paths, ...renamed.values()]);
  for (const { path, lacksBit, tracked } of files) {
    // A part's folder is packed whole, and so would be the notes and tokens that lie in it.
    if (!tracked && !declaring.has(path) && !READ_ANYWAY.test(posix.basename(path)) && !isLockOfScript(path))
      findings.push(finding("stray-file", path, "would be published, but git does not track it"));
    if (lacksBit)
      findings.push(finding("not-executable", path, "looks like a program, and git has it as not executable"));
  }
  for (const path of untracked) findings.push(finding("left-out", path, "is not tracked by git"));
  return new Tree(tree.root, withoutCollisions(files, isSpare, findings), []);
}

function listedFiles(tree: Tree, patterns: readonly string[], findings: Finding[]): Set<string> {
  const all = tree.files.map(({ path }) => path);
  const { chosen, unmatched } = choose(all, patterns, all);
  for (const pattern of unmatched) {
    findings.push(finding("missing-file", MANIFEST_FILE, `\`files\` names ${pattern}, which matches nothing`));
  }
  return new Set(chosen);
}

/** A key inside a skill is not dropped: the skill may depend on it, so lint stops the push and says so. */
function reasonToLeaveOut({ path, location, size }: TreeFile, inComponent: boolean): string | undefined {
  const name = posix.basename(path);
  if (ENV_FILE.test(name) || ENV_FILE.test(basename(location)) || PERSONAL_FILE.test(path)) return "may hold secrets";
  if (inComponent) return undefined;
  if (OUR_OUTPUT.test(path)) return "is a lockfile or an archive beside the source";
  const isKey = KEY_FILE.test(name) && size <= MAX_KEY_BYTES && PRIVATE_KEY.test(readFileSync(location, "latin1"));
  return isKey ? "is a private key" : undefined;
}

function faultOf({ path, location, size }: TreeFile): string | undefined {
  const text = size <= MAX_KEY_BYTES ? readFileSync(location, "latin1") : "";
  if (LFS_POINTER.test(text)) return "is a Git LFS pointer";
  return PRIVATE_KEY.test(text) ? "holds a private key" : pathProblem(path);
}

function withoutCollisions(
  files: readonly TreeFile[],
  isSpare: (path: string) => boolean,
  findings: Finding[],
): readonly TreeFile[] {
  const clashing = new Map(
    collisions(files.map(({ path }) => path)).map(([first, second]) => [second.replace(/\/$/, ""), first]),
  );
  for (const [second, first] of clashing) {
    findings.push(
      finding(
        isSpare(second) ? "left-out" : "path-collision",
        second,
        `and ${first} are one name on macOS and Windows`,
      ),
    );
  }
  return clashing.size === 0 ? files : files.filter(({ path }) => enclosing(clashing, path) === undefined);
}
