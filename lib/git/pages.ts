import { unescape as decodeUrl } from "node:querystring";

/** What a forge's web page shows. */
export interface ForgePage {
  /** The path of the repository's own URL. */
  readonly repository: string;
  readonly ref?: string;
  readonly path?: string;
  /** Only the repository's refs tell where `ref` ends and `path` begins. */
  readonly ambiguous?: true;
}

const REF_AND_PATH = "/(?:refs/(?:heads|tags)/)?(?<ref>[^/]+)(?:/(?<path>.*))?$";
const PAGES = [
  // GitLab, whose groups nest.
  new RegExp(`^(?<repository>/.+?)/-/(?<view>tree|blob|raw|tags|commits?|releases)${REF_AND_PATH}`, "s"),
  // GitHub, Gitea and Bitbucket.
  new RegExp(
    `^(?<repository>/[^/]+/[^/]+)/(?<view>tree|blob|raw|commits?|releases/tag|src/(?:branch|tag|commit)|src)${REF_AND_PATH}`,
    "s",
  ),
];
/** Pages that list a repository's refs or commits, and so stand for the repository. GitHub's come second. */
const LIST = /^(\/.+?)\/-\/(?:tags|branches|releases|commits)$|^(\/[^/]+\/[^/]+)\/(?:tags|branches|releases|commits)$/;
const AZURE = /^(.*\/_git\/[^/]+)(?:\/commit\/(\w+))?$/;
const BITBUCKET_SERVER = /^(.*)\/(projects|users)\/([^/]+)\/repos\/([^/]+)(?:\/browse(?:\/(.*))?)?$/s;

/** Undefined for a URL that is no page inside a repository. */
export function pageAt(pathname: string, search: string, isGitHub = false): ForgePage | undefined {
  const [place, query] = [pathname.replace(/\/+$/, ""), new URLSearchParams(search)];
  const [, azure, commit] = AZURE.exec(place) ?? [];
  if (azure) {
    const ref = commit ?? query.get("version")?.replace(/^G[BTC]/, "");
    return { repository: azure, ref, path: folderOf(query.get("path") ?? "") };
  }
  const [, base, kind, owner, name, inner = ""] = BITBUCKET_SERVER.exec(place) ?? [];
  if (name) {
    const repository = `${base}/scm/${kind === "users" ? "~" : ""}${owner}/${name}.git`;
    return { repository, ref: query.get("at")?.replace(/^refs\/(heads|tags)\//, ""), path: folderOf(decodeUrl(inner)) };
  }
  const [, nested, flat] = LIST.exec(place) ?? [];
  // Elsewhere, a/b/releases may be a repository in a subgroup.
  const listed = nested ?? (isGitHub ? flat : undefined);
  if (listed) return { repository: listed };
  const { repository, ref = "", path = "" } = PAGES.map((page) => page.exec(place)).find(Boolean)?.groups ?? {};
  if (!repository || /\.git$/.test(place)) return undefined;
  return { repository, ref: decodeUrl(ref), path: folderOf(decodeUrl(path)), ambiguous: true };
}

/** The page of a file that describes a skill or a plugin stands for its folder. */
function folderOf(path: string): string {
  return path.replace(/(^|\/)(SKILL\.md|README\.md|skilloci\.yaml|\.\w+-plugin(\/[\w-]+\.json)?)$/, "");
}
