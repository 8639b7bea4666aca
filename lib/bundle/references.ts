import { posix } from "node:path";
import type { BundleIndex, FileEntry, Sourced } from "./model.ts";
import { filesUnder, findFile } from "./paths.ts";
import { SHELL_DEFAULT } from "./placeholders.ts";

/** A place in a text that names a file or folder of the plugin. */
export interface PathReference {
  /**
   * `root` covers only the variable. `relative` is a whole path that climbs with `../`.
   * `program` is the bare name of a file in `bin/`, which Claude Code puts on PATH.
   */
  readonly kind: "root" | "relative" | "program";
  readonly start: number;
  readonly end: number;
  /** Relative to the plugin root, which it may leave. */
  readonly target: string;
  readonly exists: boolean;
}

/** Where a text lies in its plugin. */
export interface FileLocation {
  /** The plugin's files, sorted. */
  readonly files: readonly Pick<FileEntry, "path">[];
  readonly file: string;
  /** The folder of the skill that the file belongs to. */
  readonly skill?: string;
  /** The folder of the inventory that is the plugin root, in a composed bundle. */
  readonly origin?: string;
  /** The plugin's own name, where it is known. */
  readonly name?: string;
}

const ROOT = new RegExp(
  String.raw`(\$\{(?:(?:[A-Z]+_)?PLUGIN_ROOT|extensionPath)${SHELL_DEFAULT}\}|\$[A-Z]+_PLUGIN_ROOT\b)("?/[\w.@+/-]*)?`,
  "g",
);
/** Where a harness keeps an extension that it installed itself. */
const EXTENSION = /((?:~|\$HOME|\$\{HOME\})\/\.[a-z]+\/extensions\/([\w.-]+))\/([\w.@+/-]*[\w/])/g;
const SKILL_FOLDER = String.raw`\$\{?\w*SKILL_(?:DIR|ROOT)\}?|\{baseDir\}|<skill[\w -]*>`;
const CLIMB = String.raw`(?:\.\/)?(?:\.\.\/)+[\w.@-][\w.@+/-]*(?<!\.)`;
// An import in a sample is about the user's project.
const RELATIVE = new RegExp(
  String.raw`(?:(${SKILL_FOLDER})\/|(?<![\w./}>-]|(?:from |import |require\()["']))(${CLIMB})`,
  "g",
);
const CLIMB_IN_CODE = /(?:\.\.\/)+[\w.@-][\w.@+/-]*/g;
const PARENTS = /\bparents\[(\d)\]|(?:\.parent\b)+|(?:["']\.\.["'], *)+/g;
const SCRIPT = /\.(sh|bash|zsh|ps1|[cm]?[jt]s|py|rb|pl)$|(^|\/)[a-z][^./]*$/;

export function isMarkdown(path: string): boolean {
  return /\.md[cx]?$/i.test(path);
}

export function isScriptFile(path: string): boolean {
  return SCRIPT.test(path);
}

export function holds(files: FileLocation["files"], path: string): boolean {
  return findFile(files, path) !== undefined || filesUnder(files, path).length > 0;
}

const filesByOrigin = new WeakMap<readonly FileEntry[], Map<string, FileLocation["files"]>>();

/** For a file of a bundle and the part that it belongs to. A composed bundle has one plugin root for each origin. */
export function fileLocationOf(
  bundle: BundleIndex,
  path: string,
  part?: Sourced & { readonly path: string },
): FileLocation {
  const origin = part ? part.origin : originOf(bundle, path);
  const inner = (outer: string): string => (origin ? outer.slice(origin.length + 1) || "." : outer);
  const known = filesByOrigin.get(bundle.files) ?? new Map<string, FileLocation["files"]>();
  if (origin && !known.has(origin)) {
    const files = filesUnder(bundle.files, origin).map((file) => ({ path: inner(file.path) }));
    filesByOrigin.set(bundle.files, known.set(origin, files));
  }
  const name = origin ? bundle.origins?.[origin]?.name : (bundle.components.namespace ?? bundle.name);
  const skill = part && part.path !== path ? inner(part.path) : undefined;
  return { files: known.get(origin ?? "") ?? bundle.files, file: inner(path), skill, origin, name };
}

/** The innermost origin that holds the file. */
export function originOf({ origins = {} }: BundleIndex, path: string): string | undefined {
  return Object.keys(origins)
    .sort()
    .findLast((origin) => path.startsWith(`${origin}/`));
}

/** What a Markdown text names outside its own skill, in no order. */
export function referencesIn(text: string, where: FileLocation): PathReference[] {
  return [
    ...rootsIn(text, where),
    ...extensionPathsIn(text, where),
    ...climbsIn(text, where),
    ...programsIn(text, where),
  ];
}

function rootsIn(text: string, { files }: FileLocation): PathReference[] {
  if (!text.includes("PLUGIN_ROOT") && !text.includes("extensionPath")) return [];
  return Array.from(text.matchAll(ROOT), ({ 1: variable = "", 2: rest = "", index }) => {
    const written = rest.replace(/^"?\/+/, "").replace(/(?<=\w)\.+$/, "");
    // Before a wildcard or a placeholder, only the folder is certain.
    const isCut = /[*{<$[]/.test(text[index + variable.length + rest.length] ?? "");
    const target = follow(".", isCut ? written.replace(/[^/]*$/, "") : written);
    return { kind: "root", start: index, end: index + variable.length, target, exists: holds(files, target) };
  });
}

function extensionPathsIn(text: string, { files, name }: FileLocation): PathReference[] {
  if (!text.includes("/extensions/")) return [];
  return [...text.matchAll(EXTENSION)].flatMap(({ 1: root = "", 2: owner, 3: path = "", index }): PathReference[] => {
    const target = follow(".", path);
    const isOwn = (name ?? owner)?.toLowerCase() === owner?.toLowerCase() && holds(files, target);
    return isOwn ? [{ kind: "root", start: index, end: index + root.length, target, exists: true }] : [];
  });
}

function climbsIn(text: string, { files, file, skill }: FileLocation): PathReference[] {
  if (!text.includes("../")) return [];
  return [...text.matchAll(RELATIVE)].flatMap(({ 0: whole, 1: variable, 2: path = "", index }): PathReference[] => {
    const bases = [variable ? undefined : posix.dirname(file), skill].filter((base) => base !== undefined);
    const targets = bases.map((base) => follow(base, path));
    const found = targets.find((target) => holds(files, target));
    const target = found ?? targets[0];
    if (target === undefined || (skill !== undefined && isBelow(skill, target))) return [];
    return [{ kind: "relative", start: index, end: index + whole.length, target, exists: found !== undefined }];
  });
}

function programsIn(text: string, { files }: FileLocation): PathReference[] {
  return filesUnder(files, "bin").flatMap(({ path: target }) => {
    const name = target.slice("bin/".length);
    if (!/^[\w.-]+$/.test(name) || !text.includes(name)) return [];
    const starts = String.raw`(?<=!\x60|Bash\(|\$\(|&& |^\$ )NAME(?![\w.-])|(?<=^ *|[\s(]\x60)NAME(?= [-<$"\w]|$)`;
    return [...text.matchAll(new RegExp(starts.replaceAll("NAME", name.replaceAll(".", "\\.")), "gm"))]
      .filter(({ index }) => /[`(] ?$/.test(text.slice(index - 1, index)) || isInCodeBlock(text, index))
      .map(
        ({ index }): PathReference => ({
          kind: "program",
          start: index,
          end: index + name.length,
          target,
          exists: true,
        }),
      );
  });
}

/** Whether a skill's script finds other files of the plugin from its own place, and so has to run inside the tree. */
export function leavesItsSkill(code: string, { files, file, skill = "." }: FileLocation): boolean {
  if (skill === ".") return false;
  const folder = posix.dirname(file);
  const depth = folder.split("/").length;
  const named = Array.from(code.matchAll(CLIMB_IN_CODE), ([path]) => follow(folder, path));
  const isThere = (path: string): boolean => ["", ".js", ".ts"].some((ending) => holds(files, path + ending));
  if (named.some((target) => !isBelow(skill, target) && isThere(target))) return true;
  return [...code.matchAll(PARENTS)].some(({ 0: chain, 1: count }) => {
    const steps = count ?? (chain.startsWith(".") ? chain.split(".").length - 2 : chain.split(",").length - 1);
    return Number(steps) === depth;
  });
}

/** The language named after the fence, if the position is inside a fenced block. */
export function codeBlockAt(text: string, index: number): string | undefined {
  let open: { fence: string; language: string } | undefined;
  for (const [, fence = "", language = ""] of text
    .slice(0, index)
    .matchAll(/^[ \t]*(`{3,}|~{3,})[ \t]*([^\s`]*).*$/gm)) {
    if (!open) open = { fence, language };
    else if (fence.startsWith(open.fence) && !language) open = undefined;
  }
  return open?.language;
}

function isInCodeBlock(text: string, index: number): boolean {
  return codeBlockAt(text, index) !== undefined;
}

function follow(folder: string, path: string): string {
  return posix.join(folder, path).replace(/(.)\/$/, "$1");
}

function isBelow(folder: string, path: string): boolean {
  return folder === "." ? !path.startsWith("..") : path === folder || path.startsWith(`${folder}/`);
}
