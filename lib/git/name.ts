import { posix } from "node:path";

/** Whether a lockfile's repository, an origin or a policy's prefix names git. */
export function isGit(text: string): boolean {
  // `git:5000/x` is a registry on a host called git.
  return /^(github:|git\+|git:(?!\d+(\/|$)))/i.test(text);
}

/** Whether what someone typed is meant for git: a registry's host has a dot or a port, and a GitHub owner has neither. */
export function isGitReference(text: string): boolean {
  const isGitHub = /^((https?:\/\/)?(www\.)?github\.com\/|(?!localhost\/)[a-z0-9][\w-]*\/)/i.test(text);
  return isGit(text) || isGitHub || /^(git@|(ssh|file):\/\/|https?:\/\/.*\.git\/?(#|$))/i.test(text);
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
