import { resolve } from "node:path";
import { sha256 } from "../support/digest.ts";

/**
 * What a user's data, settings and grants for a bundle are kept under. It is one for each repository and signed name,
 * whatever the version, the project and the name in the lockfile. `folder` holds the lockfile.
 */
export function bundleKey(name: string, repository: string, folder: string): string {
  const [, kind, path] = /^(oci|oci-archive|link):(.+)$/s.exec(repository) ?? [];
  return `${name}_${sha256(path ? `${kind}:${resolve(folder, path)}` : repository).slice(0, 24)}`;
}

export function linkKey(name: string, linkedRoot: string): string {
  return bundleKey(name, `link:${linkedRoot}`, linkedRoot);
}
