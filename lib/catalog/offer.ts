import { hasCode } from "../errors.ts";
import { applyPolicy, type Policy, revocationOf } from "../trust/policy/policy.ts";
import { byRepository, type Release, type Releases } from "./release.ts";

/** False for a version that the policy revokes, or would refuse to pull. */
export function isOffered(policy: Policy | undefined, release: Release): boolean {
  const { repository, digest, signer, origins } = release;
  if (!policy) return true;
  if (revocationOf(policy, { digest, signers: [signer], origins: Object.fromEntries(origins.entries()) })) return false;
  try {
    applyPolicy(policy, { repository, digest });
    return true;
  } catch (error) {
    if (hasCode(error, "policy-denied")) return false;
    throw error;
  }
}

export function offeredByRepository(policy: Policy | undefined, releases: readonly Release[]): Releases[] {
  return byRepository(releases.filter((release) => isOffered(policy, release)));
}
