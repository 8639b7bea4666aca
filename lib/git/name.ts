import { posix } from "node:path";

/** Hosts that serve no registry, so that their addresses need no scheme. */
export const FORGE = /^(www\.)?(gitlab\.com|bitbucket\.org|dev\.azure\.com)\//i;
/** `user@host:path`, or `host:path.git` where the path is no port. */
export const SCP =
  /^(\w[\w.-]*@(?!sha256:)([\w.-]+|\[[a-f0-9:]+\]):|(?!(oci|oci-archive|github|git):)\w[\w.-]+:(?!\d+\/|\/\/)(?=[^#]*\.git\/?(#|$)))/i;
/** A registry's reference with a scheme in front: it has a registry's host, or ends in a tag or digest. */
const REGISTRY_URL =
  /^\w+:\/\/(([^/]*\.)?((ghcr|gcr|docker|quay|azurecr)\.io|pkg\.dev|ecr\.[^/]*)(\/|$)|registry[.-]|[^/]*\/?$|[^/]*\/[^#?]*:[^/]*$)/i;

/** Whether a lockfile's repository, an origin or a policy's prefix names git. */
export function isGit(text: string): boolean {
  // `git:5000/x` is a registry on a host called git.
  return /^(github:|git\+|git:(?!\d+(\/|$)))/i.test(text);
}

/** Whether what someone typed is meant for git: a registry's host has a dot or a port, and a GitHub owner has neither. */
export function isGitReference(text: string): boolean {
  const isGitHub = /^((https?:\/\/)?(www\.)?github\.com\/|(?!localhost\/)[a-z0-9][\w-]*\/)/i.test(text);
  const isWeb = /^https?:\/\//i.test(text) && (/\.git\/?(#|$)|\/(-|_git)\//.test(text) || !REGISTRY_URL.test(text));
  const isOtherUrl = /^(git clone |gh repo clone |(ssh|ssh\+git|file):\/\/)/i.test(text);
  return isGit(text) || isGitHub || isWeb || isOtherUrl || FORGE.test(text) || SCP.test(text);
}

/**
 * One spelling for a repository, or for a prefix of some, whatever the transport: `git:github.com/org/repo`.
 * Hosts ignore case in paths, so another spelling must not reach a looser rule.
 */
export function gitIdentity(text: string): string {
  const place = text
    .replace(/#.*/s, "")
    .replace(/^github:/i, "github.com/")
    .replace(/^git(\+[a-z]+)?:(\/\/)?/i, "");
  const [authority = "", ...segments] = place.split("/");
  const host = authority.replace(/^.*@|:0*(22|80|443)$/g, "").replace(/^www\.(?=github\.com)|\.(?=:|$)/gi, "");
  const escapes = /%([0-7][\da-f])/gi;
  const decoded = segments.join("/").replace(escapes, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  const path = posix.normalize(`/${decoded}`).replace(/(\/?\.git)?\/*$/i, "");
  return `git:${host ? (host + path).toLowerCase() : path}`;
}
