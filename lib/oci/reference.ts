import { SkillociError } from "../errors.ts";
import { DIGEST_PATTERN } from "../support/digest.ts";

export interface Reference {
  /** Canonical, as the lockfile holds it: `ghcr.io/org/x`, `oci:DIR` or `oci-archive:FILE`. */
  readonly repository: string;
  readonly tag?: string;
  readonly digest?: string;
  readonly range?: string;
}

export const TAG_PATTERN = /^\w[\w.-]{0,127}$/;
export const RANGE_PATTERN = /^[\^~><][\w.+*|=<>^~ -]{1,200}$/;
const HOST_PATTERN = /^(\[[a-f0-9:]+\]|[a-z0-9]([a-z0-9._-]*[a-z0-9])?)(:\d{1,5})?$/;
export const SEGMENT_PATTERN = /^[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*$/;
const MAX_NAME_LENGTH = 255;
const DOCKER_HUB_ALIASES = ["index.docker.io", "registry-1.docker.io"];
const FORMS = "Write it as ghcr.io/org/skills:1.2.3, oci:DIR:1.2.3 or oci-archive:FILE.tar.";

export function parseReference(given: string): Reference {
  const text = given.trim();
  if (/^[a-z-]+:\/\//i.test(text)) throw invalid(text, "it is a URL", `Leave out the scheme. ${FORMS}`);
  const [, named = "", digest] = /^(.*?)(?:@(sha\d+:[^/\\]*))?$/s.exec(text) ?? [];
  if (digest !== undefined && !DIGEST_PATTERN.test(digest)) {
    throw invalid(text, "a digest is sha256: and 64 lower-case hex digits", "Copy the whole digest.");
  }
  const local = localPathOf(named);
  const [place, selector] = splitSelector(local?.path ?? named);
  if (place === "") throw invalid(text, "it names no repository");
  const repository = local ? `${local.scheme}:${place.replace(/(?<=[^:/\\])[/\\]+$/, "")}` : remoteName(place, text);
  return { repository, ...versionOf(selector, text), ...(digest && { digest }) };
}

export function localPathOf(repository: string): { scheme: "oci" | "oci-archive"; path: string } | undefined {
  for (const scheme of ["oci", "oci-archive"] as const) {
    if (repository.startsWith(`${scheme}:`)) return { scheme, path: repository.slice(scheme.length + 1) };
  }
  return undefined;
}

/** `ghcr.io/org/x` gives `ghcr.io` and `org/x`. */
export function splitRepository(repository: string): { host: string; path: string } {
  const [host = "", ...segments] = repository.split("/");
  return { host, path: segments.join("/") };
}

/** The repository, then each shorter prefix of whole segments, down to the host. */
export function prefixesOf(repository: string): string[] {
  return repository.split("/").map((_, dropped, segments) => segments.slice(0, segments.length - dropped).join("/"));
}

/** One spelling for each registry. Also reads the keys of credential files, such as `https://index.docker.io/v1/`. */
export function canonicalHost(text: string): string {
  const host = splitRepository(text.trim().replace(/^https?:\/\//i, "")).host.toLowerCase();
  return DOCKER_HUB_ALIASES.includes(host) ? "docker.io" : host;
}

export function parseHost(text: string): string {
  const host = canonicalHost(text);
  if (isHost(host)) return host;
  throw invalid(text, "it names no registry", "Give the registry's host, such as ghcr.io or localhost:5000.");
}

export function isLoopback(url: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
}

function isHost(host: string): boolean {
  return HOST_PATTERN.test(host) && (/[.:]/.test(host) || host === "localhost") && URL.canParse(`https://${host}`);
}

/** The colon of a port or a drive letter has a separator after it. */
function splitSelector(text: string): [string, string | undefined] {
  const [, place, selector] = /^(.*):([^:/\\]*)$/s.exec(text) ?? [];
  return place === undefined ? [text, undefined] : [place, selector];
}

function remoteName(place: string, text: string): string {
  const { host: typed, path } = splitRepository(place);
  const host = canonicalHost(typed);
  if (!isHost(host) || path === "") throw invalid(text, "it needs a registry's host, then a repository");
  if (path.length > MAX_NAME_LENGTH || !path.split("/").every((segment) => SEGMENT_PATTERN.test(segment))) {
    const hint = /[A-Z]/.test(path) ? `Use ${host}/${path.toLowerCase()}.` : FORMS;
    throw invalid(text, "a repository has only lower-case letters and digits, joined by . _ - or /", hint);
  }
  return host === "docker.io" && !path.includes("/") ? `${host}/library/${path}` : `${host}/${path}`;
}

function versionOf(selector: string | undefined, text: string): { tag?: string; range?: string } {
  if (selector === undefined) return {};
  if (RANGE_PATTERN.test(selector)) return { range: selector };
  // A tag cannot hold semver's +. Helm writes _ too: https://github.com/helm/helm/issues/10166
  const tag = selector.replace("+", "_");
  if (TAG_PATTERN.test(tag)) return { tag };
  throw invalid(text, "a tag is 1 to 128 letters, digits and . _ -, and a range starts with ^ ~ > or <");
}

function invalid(text: string, reason: string, hint = FORMS): SkillociError {
  const withoutPassword = text.replace(/^([a-z-]+:\/\/)?[^/]*:[^/]*@(?!sha\d)/i, "$1");
  return new SkillociError("invalid-input", `"${withoutPassword}" is not a valid reference: ${reason}`, { hint });
}
