import { SkillociError } from "../errors.ts";
import { findDeprecation } from "../resolve/deprecation.ts";
import { resolveBundle, verifyResolved } from "../resolve/verified.ts";
import type { Session } from "../session.ts";
import { BUILD_ID } from "../support/build.ts";
import { sha256 } from "../support/digest.ts";
import { type Acceptance, applyPolicy, type Policy, policyNamesSigners } from "../trust/policy/policy.ts";
import type { Signer } from "../trust/signer.ts";
import { describeBundle } from "./describe.ts";
import { isOffered } from "./offer.ts";
import type { Release } from "./release.ts";

export interface BundleSigners {
  /** Who signs the catalogue. */
  readonly own: Signer;
  /** Those whom the flags name. */
  readonly named: readonly Signer[];
}

/** Verifies a version and describes it, unless the earlier catalogue did so for that digest and the same signers. */
export class Reviewer {
  readonly #signers: BundleSigners;
  readonly #earlier: ReadonlyMap<string, Release>;

  constructor(signers: BundleSigners, earlier: readonly Release[]) {
    this.#signers = signers;
    this.#earlier = new Map(earlier.map((release) => [`${release.repository}:${release.tag}`, release]));
  }

  async review(session: Session, repository: string, tag: string): Promise<Release> {
    const policy = await session.policy();
    const resolved = await resolveBundle(session, { repository, tag });
    const { digest } = resolved.manifest.descriptor;
    const signers = this.#signersFor(policy, repository);
    const verifiedAgainst = hashOf(applyPolicy(policy, { repository, digest, signers }));
    const earlier = this.#earlier.get(`${repository}:${tag}`);
    const deprecated = await findDeprecation(session, resolved.repository, { repository, digest, signers });
    const stands = earlier?.digest === digest && earlier.verifiedAgainst === verifiedAgainst;
    if (stands && isOffered(policy, earlier) && JSON.stringify(earlier.deprecated) === JSON.stringify(deprecated))
      return earlier;

    const { artifact, verdict } = await verifyResolved(session, resolved, repository, { signers });
    if (!verdict.signed) throw new SkillociError("unsigned", `${repository}:${tag} has no signature`);
    const signer = "publicKey" in verdict.signer ? verdict.signer : (verdict.signature.claim ?? verdict.signer);
    return {
      repository,
      tag,
      digest,
      signer,
      verifiedAgainst,
      deprecated,
      ...(await describeBundle(session, artifact)),
    };
  }

  isReused(release: Release): boolean {
    return this.#earlier.get(`${release.repository}:${release.tag}`) === release;
  }

  /** Where only the policy names signers, it decides alone: the catalogue's own key need not be among them. */
  #signersFor(policy: Policy | undefined, repository: string): Signer[] {
    const { own, named } = this.#signers;
    return named.length === 0 && policyNamesSigners(policy, { repository }) ? [] : [own, ...named];
  }
}

/**
 * Hashes the rules without the policy's file name or serial, so that moving them changes nothing.
 * Another build of skilloci describes a version again, since it may find more that can run.
 */
function hashOf(acceptance: Acceptance): string {
  return sha256(JSON.stringify([BUILD_ID, acceptance], (key, value) => (key === "policyFile" ? undefined : value)));
}
