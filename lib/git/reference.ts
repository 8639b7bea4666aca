import { SkillociError } from "../errors.ts";
import { RANGE_PATTERN } from "../oci/reference.ts";
import { isFolderPath } from "./locator.ts";
import { FORGE, SCP } from "./name.ts";
import { pageAt } from "./pages.ts";

export interface GitRemote {
  /** As the lockfile holds it: `github:owner/repo` or a `git+` URL, without credentials. */
  readonly repository: string;
  /** The `user:password` that was typed into the URL. It serves this run, and is kept nowhere. */
  readonly login?: string;
}

export interface GitReference extends GitRemote {
  /** A branch, tag, commit or version range. Default: the default branch. */
  readonly ref?: string;
  /** A folder of the repository. */
  readonly path?: string;
  /** From a `/tree/` URL, where only the repository's refs tell where `ref` ends and `path` begins. */
  readonly ambiguous?: true;
  /** What comes before the version in the tags that a range chooses from. Default: found from the tags. */
  readonly tagPrefix?: string;
}

const REF = /^(?![-+/.])(?!.*(\.\.|@\{|\/\/))[^\p{Cc} ~^:?*[\\]{1,255}$/u;
const GITHUB = /^([a-z0-9][\w-]*)\/(?!\.+(?:\/|$))([\w.-]+?)(?:\.git)?(?:\/(.*))?$/is;
const GITHUB_URL = /^(?:https?:\/\/)?(?:www\.)?github\.com\//i;
const GITHUB_RAW = /^https:\/\/raw\.githubusercontent\.com\/([^/]+\/[^/]+)\//i;
const URL_PARTS = /^git\+(https?|ssh|scp|git|file):\/\/(?:([^/]*)@)?([^/]*)(\/[^\p{Cc}?]*)$/u;
const HOST = /^(\[[a-f0-9:]+\]|\w[\w.-]*)(:\d{1,5})?$/i;
const FORMS = "Write it as owner/repo, owner/repo/PATH#REF or git+https://host/repo.git#REF.";

/** Admits nothing that git could take for an option, or for a transport that runs a program. */
export function parseGitReference(given: string): GitReference {
  const text = given
    .trim()
    .replace(/^(git|gh repo) clone +/, "")
    .replace(GITHUB_RAW, "https://github.com/$1/raw/");
  const [, place = "", ref, inner] = /^([^#]*)(?:#([^:]*)(?::(.*))?)?$/s.exec(text) ?? [];
  const found = parsePlace(place, text);
  // In an address copied from the browser, what follows # is a place on the page.
  const isAnchor = found.ambiguous || (ref === "readme" && !/^(git\+|github:|[\w-]+\/)/.test(place));
  const path = [found.path, inner].flatMap((part) => part?.split("/") ?? []).filter((part) => part && part !== ".");
  if (path.length > 0 && !isFolderPath(path.join("/")))
    throw invalid(text, "its folder must lie inside the repository");
  return withRef({ ...found, path: path.join("/") || undefined }, isAnchor ? found.ref : ref || found.ref);
}

/** For a repository from a lockfile or a pins file, which is as little to be trusted as one that was typed. */
export function parseRepository(repository: string): GitRemote {
  if (parseGitReference(repository).repository === repository) return { repository };
  throw invalid(repository, "it is not a repository alone");
}

export function withRef(reference: GitReference, ref: string | undefined): GitReference {
  if (ref === undefined || isRange(ref) || REF.test(ref)) return { ...reference, ref };
  const reason = "after # comes a branch, a tag, a commit, or a range that starts with ^ ~ > or <";
  throw invalid(`${reference.repository}#${ref}`, reason);
}

/** The reverse, without the login. */
export function formatGitReference({ repository, path, ref }: GitReference): string {
  if (repository.startsWith("github:")) return repository + (path ? `/${path}` : "") + (ref ? `#${ref}` : "");
  return repository + (ref || path ? `#${ref ?? ""}` : "") + (path ? `:${path}` : "");
}

export function urlOf({ repository, login }: GitRemote): string {
  const url = repository
    .replace(/^github:/, "https://github.com/")
    .replace(/^git\+scp:\/\/([^/]*)\//, "$1:")
    .replace(/^git\+/, "");
  return login ? url.replace("://", () => `://${login}@`) : url;
}

export function isRange(ref: string): boolean {
  return RANGE_PATTERN.test(ref);
}

/** Also hides a password that holds a `/` or `#`, which no URL parser would take for one. */
export function withoutLogins(text: string): string {
  return text.replace(/(:\/\/)\S*@/g, "$1").replace(/(:\/\/[^\s?]*)\?[^\s']*/g, "$1");
}

function parsePlace(place: string, text: string): GitReference {
  if (place.startsWith("git+"))
    return parseUrl(place.replace(/^git\+ssh:\/\/([^/:]+):(?!\d+\/)(?![^/]*@)/, "git+scp://$1/"), text);
  if (GITHUB_URL.test(place)) return parseGitHub(place, text);
  // The path of `user@host:path` starts in that user's home, which no ssh:// URL says to every server.
  if (SCP.test(place)) return parseUrl(`git+scp://${place.replace(/:(?![^[]*\])/, "/")}`, text);
  const [, origin, pathname = "", search = ""] =
    /^(https?:\/\/[^/]*)([^?]*)(\?.*)?$/is.exec(FORGE.test(place) ? `https://${place}` : place) ?? [];
  if (origin) {
    const { repository = pathname, ...page } = pageAt(pathname, search) ?? {};
    return {
      ...parseUrl(`git+${origin.replace(/^\w+/, (scheme) => scheme.toLowerCase())}${repository}`, text),
      ...page,
    };
  }
  return /^[\w+]+:\/\//.test(place)
    ? parseUrl(`git+${place.replace(/^ssh\+git/, "ssh")}`, text)
    : parseGitHub(place, text);
}

function parseUrl(place: string, text: string): GitReference {
  const [, scheme, login, host = "", path = ""] = URL_PARTS.exec(place) ?? [];
  if (!scheme || (scheme === "scp" && path.startsWith("/-")))
    throw invalid(text, "it is no https, ssh, git or file URL");
  if (scheme === "file" ? host !== "" || login !== undefined : !HOST.test(host) || path.includes("@"))
    throw invalid(text, scheme === "file" ? "git+file:// takes an absolute path" : "its host is not valid");
  const rest = (scheme === "scp" ? host : host.toLowerCase()) + path.replace(/(?<=.)\/+$/, "");
  if (scheme !== "ssh" && scheme !== "scp") return { repository: `git+${scheme}://${rest}`, ...(login && { login }) };
  if (login !== undefined && !/^\w[\w.@-]*$/.test(login)) throw invalid(text, "ssh takes a user's name alone");
  return { repository: `git+${scheme}://${login ? `${login}@` : ""}${rest}` };
}

function parseGitHub(place: string, text: string): GitReference {
  const isUrl = GITHUB_URL.test(place);
  const named = isUrl ? place.replace(GITHUB_URL, "").replace(/\?.*/s, "") : place.replace(/^github:/i, "");
  const [, owner, name, rest] = GITHUB.exec(named) ?? [];
  if (!owner) {
    const tagged = /^([\w-]+\/[\w.-]+)[:@]([\w.^~-]+)$/.exec(named);
    const hint = tagged && `For GitHub, write ${tagged[1]}#${tagged[2]}. For a registry, put its host first.`;
    throw invalid(text, "it needs a registry's host, or a GitHub owner and repository", hint);
  }
  const repository = `github:${owner}/${name}`;
  if (!isUrl || !rest) return { repository, path: rest };
  const page = pageAt(`/${owner}/${name}/${rest}`, "", true);
  if (!page) throw invalid(text, "a GitHub URL must be that of a repository, a folder, a commit or a release");
  return { ...page, repository };
}

function invalid(text: string, reason: string, hint?: string | null): SkillociError {
  return new SkillociError("invalid-input", `"${withoutLogins(text)}" is not a valid reference: ${reason}`, {
    hint: hint ?? FORMS,
  });
}
