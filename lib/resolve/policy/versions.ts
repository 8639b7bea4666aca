import { layoutOf } from "../../bundle/layout.ts";
import { isIndex, parseManifest } from "../../oci/manifest.ts";
import type { Reference } from "../../oci/reference.ts";
import type { FetchedManifest, Resolved } from "../../oci/target.ts";
import { resolveReference } from "../../oci/versions.ts";
import type { Session } from "../../session.ts";
import { checkSigner, contentApproving } from "../../trust/check.ts";
import { describeDeprecation } from "../../trust/deprecation.ts";
import type { Deprecation } from "../../trust/deprecation-model.ts";
import type { TrustRequest } from "../../trust/policy/policy.ts";
import { revokedSigners } from "../../trust/policy/revocation.ts";
import { findSignatures } from "../../trust/signatures.ts";
import type { Signer } from "../../trust/signer.ts";
import { type Repository, readArtifact } from "../artifact.ts";
import { findDeprecation } from "../deprecation.ts";
import { isPassedOver, type UnverifiedVersion } from "./revoked.ts";

/** Like `resolveReference`, but a range passes over revoked versions and, given whom to trust, deprecated ones. */
export async function resolveUnrevoked(
  session: Session,
  repository: Repository,
  reference: Reference,
  trust?: Omit<TrustRequest, "digest">,
): Promise<Resolved> {
  const deprecated = new Map<string, Deprecation>();
  const resolved = await resolveReference(await repository.target(), reference, async ({ manifest, tag }) => {
    if (await isPassedOver(session, `${repository.name}:${tag}`, registryVersion(session, repository, manifest)))
      return true;
    const found =
      trust && (await findDeprecation(session, repository, { ...trust, digest: manifest.descriptor.digest }));
    if (found) deprecated.set(tag, found);
    return found ? "unless-alone" : false;
  });
  for (const [tag, found] of deprecated.has(resolved.tag ?? "") ? [] : deprecated)
    session.context.warn(`${repository.name}:${tag} was passed over, as it ${describeDeprecation(found)}`);
  return resolved;
}

export function registryVersion(
  session: Session,
  repository: Repository,
  manifest: FetchedManifest,
): UnverifiedVersion {
  const { digest } = manifest.descriptor;
  return {
    digest,
    async contents() {
      const isOurs = !isIndex(manifest) && layoutOf(parseManifest(manifest)) !== undefined;
      return isOurs ? (await readArtifact(repository, manifest, session)).index : undefined;
    },
    signers: () => signersIfAllRevoked(session, repository, digest),
  };
}

/** A version that someone else signed too may still be acceptable. */
async function signersIfAllRevoked(session: Session, repository: Repository, digest: string): Promise<Signer[]> {
  const revoked = revokedSigners((await session.loadedPolicy()).files);
  if (revoked.length === 0) return [];
  const signers = [];
  for await (const signature of findSignatures(await repository.target(), digest, [])) {
    const content = contentApproving(digest, signature);
    if (typeof content === "string") continue;
    const checks = await Promise.all(revoked.map((signer) => checkSigner(signer, signature, content)));
    const signer = revoked.find((_, position) => checks[position]?.valid);
    if (!signer) return [];
    signers.push(signer);
  }
  return signers;
}
