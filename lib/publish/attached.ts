import type { Context } from "../context.ts";
import type { Target } from "../oci/target.ts";
import { type AttestationKind, attestationIn, findAttestations, verifyAttestation } from "../trust/attestations.ts";
import { claimedSigner } from "../trust/signatures.ts";
import type { Signer } from "../trust/signer.ts";
import { type Build, buildIn } from "./provenance.ts";

export interface AttestationStatus {
  readonly kind: AttestationKind;
  /** Of the manifest that holds it. */
  readonly digest: string;
  /** Who it claims to be by. */
  readonly signer: string;
  /** Whether it is proven to be by the signer whose signature of the bundle was verified. */
  readonly verified: boolean;
  /** Only for provenance. */
  readonly build?: Build;
}

export async function describeAttestations(
  target: Target,
  digest: string,
  trusted: Signer | undefined,
  context: Context,
): Promise<AttestationStatus[]> {
  const found: AttestationStatus[] = [];
  for await (const signature of findAttestations(target, digest)) {
    const attestation = attestationIn(digest, signature);
    if (!attestation) continue;
    const { kind, predicate } = attestation;
    const proof = trusted && (await verifyAttestation(digest, kind, [signature], [{ signers: [trusted] }], context));
    found.push({
      kind,
      digest: signature.digest,
      signer: claimedSigner(signature).description,
      verified: proof !== undefined,
      ...(kind === "provenance" && { build: buildIn(predicate) }),
    });
  }
  return found.sort((a, b) => Number(b.kind === "sbom") - Number(a.kind === "sbom"));
}
