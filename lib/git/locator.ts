import * as v from "valibot";
import { isGit } from "./name.ts";

/** One commit of a repository, or a folder of it. */
export interface GitPlace {
  readonly repository: string;
  readonly commit: string;
  readonly path?: string;
}

/** What a lockfile or a pins file holds of a git source, beside its repository and digest. */
export interface GitFields extends Partial<Omit<GitPlace, "repository">> {
  readonly plugin?: string;
  /** The marketplace that lists the plugin, where that is another repository. `wanted` is then the marketplace's. */
  readonly marketplace?: GitPlace;
}

export const COMMIT_PATTERN = /^[a-f0-9]{40}$/;

export function isFolderPath(path: string): boolean {
  return !/(^|\/)\.{0,2}(\/|$)|[\\\p{Cc}]/u.test(path);
}

const commit = v.pipe(v.string(), v.regex(COMMIT_PATTERN, "expected a whole commit id"));
const path = v.optional(v.pipe(v.string(), v.check(isFolderPath, "expected a folder inside the repository")));

export const gitFieldSchemas = {
  commit: v.optional(commit),
  path,
  plugin: v.optional(v.string()),
  marketplace: v.optional(v.strictObject({ repository: v.string(), commit, path })),
};

/** What is wrong with a stored repository and its git fields, if anything. It never quotes them. */
export function locatorProblem(locator: GitFields & { readonly repository: string }): string | undefined {
  const { repository, commit, path, plugin, marketplace } = locator;
  if (!isGit(repository))
    return (commit ?? path ?? plugin ?? marketplace) ? "has git's fields, but is not in git" : undefined;
  if (!commit) return "has no commit";
  const hasLogin = [repository, marketplace?.repository ?? ""].some((url) =>
    /^git\+(http|ssh:\/\/[^/]*:).*@/.test(url),
  );
  return hasLogin ? "has credentials in its URL, where they must not be kept" : undefined;
}
