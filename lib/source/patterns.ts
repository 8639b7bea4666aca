import picomatch from "picomatch";
import { cleanPath } from "../bundle/paths.ts";
import { enclosing } from "./tree.ts";

type Matcher = (path: string) => boolean;

/** Matches what the folder, file or glob names, and all that is below it. */
export function matcherOf(pattern: string): Matcher {
  const path = cleanPath(pattern).replace(/(^|\/)skill\.md$/i, "") || ".";
  const glob = picomatch(path, { dot: true });
  const named = { has: (folder: string): boolean => folder === path || (folder !== "." && glob(folder)) };
  return (candidate) => enclosing(named, candidate) !== undefined;
}

export interface Choice {
  readonly chosen: readonly string[];
  /** Patterns that name nothing. */
  readonly unmatched: readonly string[];
}

/** A pattern with a leading `!` excludes. With no other kind, the choice starts from `usual`. */
export function choose(candidates: readonly string[], patterns: readonly string[], usual: readonly string[]): Choice {
  const including = patterns.filter((pattern) => !pattern.startsWith("!"));
  const excluding = patterns.filter((pattern) => pattern.startsWith("!")).map((pattern) => matcherOf(pattern.slice(1)));
  const known = new Set(candidates);
  // A manifest may list thousands of skills, each by its exact path.
  const matches = including.map((pattern) =>
    known.has(cleanPath(pattern)) ? [cleanPath(pattern)] : candidates.filter(matcherOf(pattern)),
  );
  const start = including.length === 0 && excluding.length > 0 ? usual : [...new Set(matches.flat())];
  return {
    chosen: start.filter((path) => !excluding.some((excludes) => excludes(path))),
    unmatched: including.filter((_, index) => matches[index]?.length === 0),
  };
}
