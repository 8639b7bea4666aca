// A patch is a unified diff in git's form, with paths inside one part and LF line endings.
import { isUtf8 } from "node:buffer";
import { applyPatch, formatPatch, parsePatch, structuredPatch } from "diff";
import { messageOf, type SkillociError } from "../../errors.ts";
import { compareText } from "../../support/json.ts";
import { LIMITS } from "../limits.ts";
import { pathProblem } from "../paths.ts";
import { mergeTexts } from "./merge.ts";

/** One file of a part, before and after. An absent text means that there is no such file. */
export interface FileEdit {
  readonly name: string;
  readonly before?: string;
  readonly after?: string;
  /** Only for a new file. */
  readonly executable?: boolean;
}

/** A file of a part, by its path inside the part. */
export type ReadText = (name: string) => Promise<string | undefined>;

const NO_FILE = "/dev/null";
/** Lines of context that may differ, as in `patch`: git can merge one branch's patch with another's update. */
const FUZZ = 2;

export function isText(bytes: Buffer): boolean {
  return bytes.length <= LIMITS.patchBytes && isUtf8(bytes) && !bytes.includes(0);
}

export function formatEdits(edits: readonly FileEdit[]): string {
  return edits
    .filter(({ before, after }) => before !== after)
    .sort((a, b) => compareText(a.name, b.name))
    .map(({ name, before, after, executable }) => {
      const [isCreate, isDelete] = [before === undefined, after === undefined];
      const [from, to] = [isCreate ? NO_FILE : `a/${name}`, isDelete ? NO_FILE : `b/${name}`];
      const patch = structuredPatch(from, to, before ?? "", after ?? "", undefined, undefined, { context: 3 });
      return formatPatch({ ...patch, isGit: true, isCreate, isDelete, newMode: executable ? "100755" : undefined });
    })
    .join("");
}

/** What a patch does to the files that `read` gives. */
export async function editsIn(
  patch: string,
  read: ReadText,
  refuse: (why: string) => SkillociError,
): Promise<FileEdit[]> {
  const edits = new Map<string, FileEdit>();
  for (const file of filesIn(patch, refuse)) {
    const [isCreate, isDelete] = [file.oldFileName === NO_FILE, file.newFileName === NO_FILE];
    const name = ((isDelete ? file.oldFileName : file.newFileName) ?? "").replace(/^[ab]\//, "");
    const problem = pathProblem(name) ?? (edits.has(name) && "is named twice");
    if (problem) throw refuse(`the path "${name}" ${problem}`);
    const before = await read(name);
    const isNew = Boolean(isCreate || file.isCreate);
    const after = isNew === (before === undefined) && applyPatch(before ?? "", file, { fuzzFactor: FUZZ });
    if (after === false) throw refuse(`${name} is not as the patch expects`);
    const executable = isNew && file.newMode === "100755";
    edits.set(name, { name, before, after: isDelete || file.isDelete ? undefined : after, executable });
  }
  return [...edits.values()];
}

function filesIn(patch: string, refuse: (why: string) => SkillociError): ReturnType<typeof parsePatch> {
  try {
    return parsePatch(patch);
  } catch (error) {
    throw refuse(`it is not a unified diff (${messageOf(error)})`);
  }
}

/**
 * The same edits, made to other versions of the files. `clashes` shows the lines where that cannot be done, with
 * `label` for the other version. With `byWords`, two changes may share a line.
 */
export async function carryEdits(
  edits: readonly FileEdit[],
  read: ReadText,
  label: string,
  byWords = false,
): Promise<{ edits: FileEdit[]; clashes: string[] }> {
  const [carried, clashes]: [FileEdit[], string[]] = [[], []];
  const quoted = (who: string, text: string): string[] =>
    text
      ? text
          .replace(/\n$/, "")
          .split("\n")
          .map((line) => `  ${who} | ${line}`)
      : [`  ${who} has no such lines`];
  for (const edit of edits) {
    const { name, before, after } = edit;
    const other = await read(name);
    if (other === before || other === after) carried.push({ ...edit, before: other });
    else if (other === undefined) clashes.push(`${name}: you changed it, and ${label} has no such file`);
    else if (after === undefined) clashes.push(`${name}: you deleted it, and ${label} changed it`);
    else {
      const lines = mergeTexts(before ?? "", after, other);
      const merged = byWords && lines.clashes.length > 0 ? mergeTexts(before ?? "", after, other, "words") : lines;
      if (merged.clashes.length === 0) carried.push({ name, before: other, after: merged.text });
      else
        for (const { line, base, ours, theirs } of lines.clashes)
          clashes.push(
            `${name}:${line}`,
            ...(base ? quoted("before", base) : []),
            ...quoted("yours", ours),
            ...quoted(label, theirs),
          );
    }
  }
  return { edits: carried, clashes };
}
