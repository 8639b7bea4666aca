import type { CommonOptions } from "../context.ts";
import { eraseCredential } from "../oci/credentials/store.ts";
import { parseHost } from "../oci/reference.ts";
import { withSession } from "../session.ts";

export interface LogoutOptions extends CommonOptions {
  /** A host, such as `ghcr.io`. */
  readonly registry: string;
}

export interface LogoutResult {
  readonly registry: string;
  /** Credential helpers' names and files' paths. Empty when there was no login. */
  readonly removedFrom: readonly string[];
}

/** Forgets a registry's login in Docker's and podman's files and credential helpers. */
export function logout(options: LogoutOptions): Promise<LogoutResult> {
  return withSession(options, async ({ context }) => {
    const registry = parseHost(options.registry);
    return { registry, removedFrom: await eraseCredential(registry, context) };
  });
}
