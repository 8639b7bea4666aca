import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { LIMITS } from "../bundle/limits.ts";
import { filesUnder } from "../bundle/paths.ts";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { isInside, isWithin } from "../support/files.ts";
import { compareText } from "../support/json.ts";
import { type Finding, finding } from "./findings.ts";
import { type ListedFile, listFolder, tooManyFiles } from "./listing.ts";

export interface TreeFile extends Omit<ListedFile, "link"> {
  /** Reached through a link; `location` is the target. */
  readonly linked?: true;
  /** Of a file that a manifest describes, and that has no `location`. */
  readonly content?: Buffer;
}

/** A link that gives no file. It matters only if its place is packed. */
interface BadLink {
  readonly finding: Finding;
  readonly tracked: boolean;
  readonly holdsSkill: boolean;
}

/** A source's files, sorted by path, with links replaced by what they point at. */
export class Tree {
  readonly root: string;
  readonly files: readonly TreeFile[];
  readonly badLinks: readonly BadLink[];
  readonly #byPath: ReadonlyMap<string, TreeFile>;

  constructor(root: string, files: readonly TreeFile[], badLinks: readonly BadLink[]) {
    this.root = root;
    this.files = files.toSorted((a, b) => compareText(a.path, b.path));
    this.badLinks = badLinks;
    this.#byPath = new Map(files.map((file) => [file.path, file]));
  }

  get(path: string): TreeFile | undefined {
    return this.#byPath.get(path);
  }

  has(path: string): boolean {
    return this.#byPath.has(path);
  }

  under(folder: string): readonly TreeFile[] {
    return filesUnder(this.files, folder);
  }

  /** A file that is parsed whole. */
  read(path: string): Buffer {
    const file = this.#byPath.get(path);
    if (!file) {
      throw new SkillociError("invalid-input", `${path} is not a file of the source`, {
        hint: "Correct the path in the manifest, and check that git does not ignore the file.",
      });
    }
    if (file.size > LIMITS.textBytes) {
      throw new SkillociError("limit-exceeded", `${path} is larger than ${LIMITS.textBytes} bytes`, {
        hint: "Move the bulk of it to another file.",
      });
    }
    return file.content ?? readFileSync(file.location);
  }

  without(unwanted: (path: string) => boolean): Tree {
    const files = this.files.filter(({ path }) => !unwanted(path));
    return files.length === this.files.length ? this : new Tree(this.root, files, this.badLinks);
  }

  /** `added` are further files, by their paths inside the folder. */
  subtree(folder: string, added: readonly TreeFile[] = []): Tree {
    if (folder === ".") return this;
    const inner = (path: string): string => path.slice(folder.length + 1);
    const badLinks = this.badLinks
      .filter((link) => isWithin(folder, link.finding.file))
      .map((link) => ({ ...link, finding: { ...link.finding, file: inner(link.finding.file) || "." } }));
    const files = this.under(folder).map((file) => ({ ...file, path: inner(file.path) }));
    return new Tree(join(this.root, folder), [...files, ...added], badLinks);
  }
}

export function readTree(folder: string, context: Context, modes?: ReadonlyMap<string, string>): Tree {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new SkillociError("invalid-input", `${folder} is not a folder`, {
      hint: "Name the folder that holds the plugin, the skills or the SKILL.md.",
    });
  }
  const root = realpathSync(folder);
  const listed = listFolder(root, context, modes).sort((a, b) => compareText(a.path, b.path));
  const byLocation = new Map(listed.map((entry) => [entry.location, entry]));
  const files: TreeFile[] = [];
  const badLinks: BadLink[] = [];
  let followed = 0;

  const add = (entry: ListedFile, path: string, tracked: boolean, via: readonly string[]): void => {
    if (via.length > 0 && ++followed > LIMITS.files) throw tooManyFiles(root);
    if (!entry.link) {
      files.push(via.length > 0 ? { ...entry, path, tracked, linked: true } : entry);
      return;
    }
    const target = targetOf(entry);
    const refuse = (rule: "dangling-link" | "outside-link", message: string): void => {
      const holdsSkill = rule === "outside-link" && existsSync(join(target ?? "", "SKILL.md"));
      badLinks.push({ finding: finding(rule, path, message), tracked, holdsSkill });
    };
    if (!target) refuse("dangling-link", "points at nothing, and is left out");
    else if (!isInside(root, target)) refuse("outside-link", "is a link that leaves the source");
    else if (via.includes(target) || isInside(target, entry.location)) {
      refuse("dangling-link", "points at a folder that holds it, and is left out");
    } else {
      const targetPath = relative(root, target).split(sep).join("/");
      const file = byLocation.get(target);
      const reached = file ? [file] : filesUnder(listed, targetPath);
      if (reached.length === 0) refuse("dangling-link", "points at something ignored or empty, and is left out");
      for (const inner of reached) {
        add(inner, path + inner.path.slice(targetPath.length), tracked && inner.tracked, [...via, target]);
      }
    }
  };
  for (const entry of listed) add(entry, entry.path, entry.tracked, []);
  return new Tree(root, files, badLinks);
}

function targetOf({ location, link }: ListedFile): string | undefined {
  const path = link === "text" ? resolve(dirname(location), readFileSync(location, "utf8")) : location;
  return existsSync(path) ? realpathSync(path) : undefined;
}

/** The nearest of `folders` that is the path or holds it. */
export function enclosing(folders: { has(folder: string): boolean }, path: string): string | undefined {
  for (let end = path.length; end > 0; end = path.lastIndexOf("/", end - 1)) {
    if (folders.has(path.slice(0, end))) return path.slice(0, end);
  }
  return folders.has(".") ? "." : undefined;
}
