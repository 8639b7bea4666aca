import { gitIdentity, isGit } from "../../git/name.ts";
import { canonicalHost, localPathOf } from "../../oci/reference.ts";

const EVERY_REPOSITORY = "*";
/** Before the folder of a linked working tree, which has no repository. */
export const LINK_SCHEME = "link:";

/** One spelling for each host, so that another spelling cannot reach a looser rule. */
export function normalRepository(repository: string): string {
  if (localPathOf(repository) || repository.startsWith(LINK_SCHEME)) return repository;
  if (isGit(repository)) return gitIdentity(repository);
  const [host = "", ...path] = repository.split("/");
  const plain = host.replace(/:0*443$/, "").replace(/\.(?=:|$)/, "");
  return [canonicalHost(plain), ...path].join("/");
}

/** By whole segments: `ghcr.io/org` does not cover `ghcr.io/org-evil`. `oci:` covers every layout. */
export function isUnderPrefix(repository: string, prefix: string): boolean {
  if (prefix === EVERY_REPOSITORY || prefix === repository) return true;
  if (prefix.endsWith(":")) return repository.startsWith(prefix);
  return repository.startsWith(`${prefix}/`) && !repository.slice(prefix.length).split(/[\\/]/).includes("..");
}
