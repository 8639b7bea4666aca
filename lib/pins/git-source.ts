import { SkillociError } from "../errors.ts";

/** A package that is pinned to a commit. */
export interface GitSource {
  /** As git takes it. */
  readonly url: string;
  readonly commit: string;
  /** What follows the commit, such as `#subdirectory=server`. */
  readonly rest: string;
}

/** npm writes `git+URL#COMMIT`, and uv `git+URL@COMMIT`. */
export function parseGitSource(source: string): GitSource {
  const pattern = /^(?:git\+)?((?:https?|ssh|git|file):\/\/[^\s#]+)[#@]([a-f0-9]{40})((?:#|::)\S*)?$/;
  const [, url, commit, rest = ""] = pattern.exec(source) ?? [];
  // npm keeps scp's colon after the host, which git reads only without the scheme.
  if (url && commit) return { url: url.replace(/^ssh:\/\/([^/:]+:(?!\d+\/))/, "$1"), commit, rest };
  throw new SkillociError("unpinned", "A package's git source names no commit, or a protocol that is not known", {
    hint: "Ask the publisher to run `skilloci pin --update`.",
  });
}
