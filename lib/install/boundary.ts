import { basename, dirname, join, relative, sep } from "node:path";
import { foldPath } from "../bundle/paths.ts";
import { SkillociError } from "../errors.ts";
import { isInside, realPathOf } from "../support/files.ts";

/** Says where a path really is, and refuses one that leaves the allowed folders or enters .git. */
export class Boundary {
  readonly #roots: readonly string[];
  readonly #exceptions: readonly string[];
  readonly #folders = new Map<string, string>();

  /** `exceptions` are real paths that pass when they are asked for by name, and never through a link. */
  constructor(roots: readonly string[], exceptions: readonly string[] = []) {
    this.#exceptions = exceptions;
    this.#roots = roots.map(realPathOf);
  }

  /** Follows a link at the path itself too: for a file that we edit in place. */
  follow(path: string): string {
    if (this.#exceptions.includes(path)) return path;
    const real = realPathOf(path);
    const within = (root: string): boolean =>
      isInside(root, real) &&
      !relative(root, real)
        .split(sep)
        .some((part) => foldPath(part) === ".git");
    if (this.#roots.some(within)) return real;
    throw new SkillociError(
      "conflict",
      `${path} ${real === path ? "is" : `leads to ${real}, which is`} outside the folders that skilloci may write`,
      {
        details: this.#roots.map((root) => `allowed: ${root}, but not its .git`),
        hint: "Replace the link with a real file or folder, or point it inside.",
      },
    );
  }

  /** Follows links only above the path: for something that we replace whole. */
  locate(path: string): string {
    if (this.#exceptions.includes(path)) return path;
    const parent = dirname(path);
    const real = this.#folders.get(parent) ?? this.follow(parent);
    this.#folders.set(parent, real);
    const located = join(real, basename(path));
    return foldPath(basename(path)) === ".git" ? this.follow(located) : located;
  }
}
