import { posix } from "node:path";
import type { Skill } from "../bundle/model.ts";
import { foldPath, pathInSkill, pathProblem } from "../bundle/paths.ts";
import { isWithin, textOf } from "../support/files.ts";
import { compareText } from "../support/json.ts";
import { asText, defined, unlessEmpty } from "../support/values.ts";
import { HARNESS_FOLDER } from "./dialects/spellings.ts";
import { attempt, type Finding, finding, lineAt } from "./findings.ts";
import { grantsOf, readHeader } from "./header.ts";
import { sameContent } from "./inventory.ts";
import { asName } from "./names.ts";
import type { SkillFolders } from "./skill-folders.ts";
import type { Tree } from "./tree.ts";

export interface SourceSkill {
  readonly skill: Skill;
  /** SKILL.md as it is spelled on disk. */
  readonly file: string;
  readonly header: Readonly<Record<string, unknown>>;
  /** What is packed in the file's place. */
  readonly repaired?: Buffer;
  /** The author's copies for some harnesses. */
  readonly variants?: readonly SourceSkill[];
}

const CUT_DESCRIPTION = /^description:(.*?) #\S/m;
const FIRST_WORDS = /[^\s#].{0,199}/u;
const HEADER_BYTES = 2048;
/** The two skill folders that together cover nearly every harness. */
const VARIANT = /^\.(agents|claude)\/skills\/[^/]+$/;

/** Sorted by name, without copies. `topName` stands for the name of the top folder. */
export function readSkills(tree: Tree, folders: SkillFolders, topName: string, findings: Finding[]): SourceSkill[] {
  const byName = new Map<string, SourceSkill>();
  const readAll = (byFolder: ReadonlySet<string>) =>
    folders.chosen.map((folder) => {
      const own: Finding[] = [];
      return {
        own,
        read: readSkill(tree, folder, folders.files.get(folder) ?? "", topName, own, byFolder.has(folder)),
      };
    });
  const written = readAll(new Set());
  const twins = twinsAmong(
    tree,
    written.flatMap(({ read }) => (read && folders.calledByFolder.has(read.skill.path) ? read.skill : [])),
  );
  for (const { own, read } of twins.size > 0 ? readAll(twins) : written) {
    const first = read && byName.get(foldPath(read.skill.name));
    if (!read || !first) findings.push(...own);
    if (read) byName.set(foldPath(read.skill.name), first ? withCopy(tree, first, read, findings) : read);
  }
  const byFolderName = new Map([...byName].map(([key, { skill }]) => [posix.basename(skill.path), key]));
  for (const folder of folders.others) {
    const key = byFolderName.get(posix.basename(folder)) ?? foldPath(posix.basename(folder));
    const [first, file] = [byName.get(key), folders.files.get(folder) ?? folder];
    const variant = first && VARIANT.test(folder) ? readSkill(tree, folder, file, topName, []) : undefined;
    if (first && variant?.skill.name === first.skill.name) byName.set(key, withCopy(tree, first, variant, findings));
    else if (first && sameContent(tree, first.skill.path, folder)) {
      findings.push(finding("mirror", folder, `is a copy of ${first.skill.path}`));
    } else findings.push(finding("left-out", file, "is not among the listed or usual skills"));
  }
  return [...byName.values()].sort((a, b) => compareText(a.skill.name, b.skill.name));
}

/** The folders of different skills that have one name. */
function twinsAmong(tree: Tree, skills: readonly Skill[]): Set<string> {
  const firsts = new Map(skills.toReversed().map(({ name, path }) => [foldPath(name), path]));
  return new Set(
    skills.flatMap(({ name, path }) => {
      const first = firsts.get(foldPath(name)) ?? path;
      return first === path || sameContent(tree, first, path) ? [] : [first, path];
    }),
  );
}

function readSkill(
  tree: Tree,
  folder: string,
  file: string,
  topName: string,
  findings: Finding[],
  isTwin = false,
): SourceSkill | undefined {
  const bytes = attempt(findings, file, () => tree.read(file));
  const frontmatter = bytes && readHeader(bytes, file, findings);
  if (!bytes || !frontmatter) return undefined;
  const { data, repair, body, bodyLine } = frontmatter;
  if (!asText(data.description)) {
    const cause = bodyLine === 1 ? "has no frontmatter between two lines of ---" : "has no description that is text";
    findings.push(finding("no-description", file, cause, 1));
  }
  const cut = typeof data.description === "string" && CUT_DESCRIPTION.exec(bytes.toString("utf8", 0, HEADER_BYTES));
  if (cut && data.description === cut[1]?.trim()) {
    const message = "YAML ends the description at ` #`; put quotes around it if the rest belongs to it";
    findings.push(finding("specification", file, message, lineAt(cut.input, cut.index)));
  }
  const name =
    asName(isTwin ? undefined : asText(data.name)) ?? asName(folder === "." ? topName : posix.basename(folder));
  const problem = name === undefined ? "needs Latin letters or digits" : pathProblem(name);
  if (name === undefined || problem || pathProblem(file)) {
    const message = problem ? `the skill's name becomes a folder, and it ${problem}` : (pathProblem(file) ?? "");
    findings.push(finding("unportable-path", file, message));
    return undefined;
  }
  const skill = { name, path: folder, ...grantsOf(frontmatter) };
  const causes = [...(repair?.causes ?? [])];
  let text = repair?.text;
  if (bodyLine === 1) text = `---\n---\n${body}`;
  // Claude Code loads a skill without a description, and shows its first line. Other harnesses need one.
  const description = asText(data.description) ? undefined : (FIRST_WORDS.exec(body)?.[0].trim() ?? name);
  if (description) text = withField(text ?? textOf(bytes), "description", JSON.stringify(description));
  if (data.name !== name) {
    const cause = isTwin ? "another skill's name" : data.name ? "a name that cannot be a folder" : "no name";
    if (bodyLine > 1) causes.push(`${cause} (now ${name})`);
    text = withField(text ?? textOf(bytes), "name", /^[a-z]/.test(name) ? name : `"${name}"`);
  }
  if (file !== pathInSkill(skill, "SKILL.md")) causes.push("a file name that is not SKILL.md");
  if (causes.length > 0) findings.push(finding("repaired", file, `had ${causes.join(" and ")}`));
  // The values are slices of the file's text. Copying them frees it.
  const header = structuredClone({ ...data, name, ...defined({ description }) });
  return { skill, file, header, repaired: text === undefined ? undefined : Buffer.from(text) };
}

function withField(text: string, key: string, value: string): string {
  const end = text.indexOf("\n---");
  const header = text
    .slice(0, end + 1)
    .replace(new RegExp(`^["']?${key}["']?:.*\\r?\\n(?:[ \\t-].*\\r?\\n)*`, "m"), "");
  return header.replace(/\r?\n/, (newline) => `${newline}${key}: ${value}${newline}`) + text.slice(end + 1);
}

/** The first skill of a name, with the second as its variant if that is what it is. */
function withCopy(tree: Tree, first: SourceSkill, second: SourceSkill, findings: Finding[]): SourceSkill {
  const [{ skill }, { path }] = [first, second.skill];
  if (sameContent(tree, skill.path, path)) findings.push(finding("mirror", path, `is a copy of ${skill.path}`));
  else if (skill.path === ".") findings.push(finding("left-out", second.file, "has the name of the skill at the top"));
  else if (!isForOneHarness(path, skill.path)) {
    const message = `and ${first.file} are different skills, both named ${skill.name}`;
    findings.push(finding("duplicate-name", second.file, message));
  } else if (!VARIANT.test(path)) {
    const message = `is one harness's variant of ${first.file}, which is the one packed`;
    findings.push(finding("differing-copy", second.file, message));
  } else {
    const both = (field: "allowedTools" | "runs" | "variants", added = second.skill[field]): string[] | undefined =>
      unlessEmpty([...new Set([...(skill[field] ?? []), ...(added ?? [])])]);
    const merged = { allowedTools: both("allowedTools"), runs: both("runs"), variants: both("variants", [path]) };
    return { ...first, skill: { ...skill, ...defined(merged) }, variants: [...(first.variants ?? []), second] };
  }
  return first;
}

/** A copy in a harness's folder, of a skill of the same plugin that is kept elsewhere. */
function isForOneHarness(copy: string, original: string): boolean {
  const match = HARNESS_FOLDER.exec(copy);
  if (!match || original.startsWith(copy.slice(0, match.index + match[0].length))) return false;
  return isWithin(copy.slice(0, match.index) || ".", original);
}
