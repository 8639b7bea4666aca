import type { Environment } from "../context.ts";

const OWN_SECRET = /^(SKILLOCI_KEY|SKILLOCI_REGISTRY_(USERNAME|PASSWORD)|COSIGN_|SIGSTORE_ID|ACTIONS_ID_TOKEN_)/i;

/** What skilloci signs and logs in with. No declaration and no grant passes one of these to a bundle. */
export function isOwnSecret(name: string): boolean {
  return OWN_SECRET.test(name);
}

export function withoutOwnSecrets(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !isOwnSecret(name)));
}
