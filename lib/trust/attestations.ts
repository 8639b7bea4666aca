import * as v from "valibot";
import type { Context } from "../context.ts";
import type { Descriptor, Target } from "../oci/target.ts";
import { DIGEST_PATTERN, hexOf } from "../support/digest.ts";
import { tryJson } from "../support/validate.ts";
import { checkSigner, envelopeOf, type SignedContent } from "./check.ts";
import { MAX_REFERRERS, type Signature, signaturesAt } from "./signatures.ts";
import type { Signer } from "./signer.ts";

const ATTESTATION_KINDS = ["sbom", "provenance"] as const;
export type AttestationKind = (typeof ATTESTATION_KINDS)[number];

/** cosign calls them `--type cyclonedx` and `--type slsaprovenance1`. */
export const PREDICATE_TYPES: Readonly<Record<AttestationKind, string>> = {
  sbom: "https://cyclonedx.org/bom",
  provenance: "https://slsa.dev/provenance/v1",
};

const MAX_ATTESTATION_BYTES = 32 * 1024 * 1024;

const statementSchema = v.object({
  predicateType: v.string(),
  subject: v.array(v.object({ digest: v.object({ sha256: v.optional(v.string()) }) })),
  predicate: v.looseObject({}),
});

/** What a statement says of a bundle. */
export interface Attestation {
  readonly kind: AttestationKind;
  readonly predicate: object;
}

export function attestationFor(manifestDigest: string, name: string, { kind, predicate }: Attestation): Buffer {
  const subject = [{ name, digest: { sha256: hexOf(manifestDigest) } }];
  const predicateType = PREDICATE_TYPES[kind];
  return Buffer.from(JSON.stringify({ _type: "https://in-toto.io/Statement/v1", subject, predicateType, predicate }));
}

/** Undefined for a statement of another kind, or about another digest. */
export function readAttestation(manifestDigest: string, bytes: Buffer): Attestation | undefined {
  const statement = tryJson(statementSchema, bytes);
  const kind = ATTESTATION_KINDS.find((one) => PREDICATE_TYPES[one] === statement?.predicateType);
  const isAbout = statement?.subject.some(({ digest }) => `sha256:${digest.sha256}` === manifestDigest);
  return statement && kind && isAbout ? { kind, predicate: statement.predicate } : undefined;
}

/** What a signed statement claims. Only `verifyAttestation` says who stands behind it. */
export function attestationIn(manifestDigest: string, signature: Signature): (Attestation & SignedContent) | undefined {
  const content = envelopeOf(signature);
  const attestation = content && readAttestation(manifestDigest, content.payload);
  return attestation && { ...attestation, bytes: content.bytes, value: content.value };
}

/** Unverified candidates, of one kind or of both. Nothing is requested before the consumer asks for more. */
export async function* findAttestations(
  target: Target,
  manifestDigest: string,
  kind?: AttestationKind,
): AsyncIterable<Signature> {
  const kinds = kind ? [kind] : ATTESTATION_KINDS;
  // cosign lists its own without annotations.
  const mayBe = ({ digest, annotations }: Descriptor): boolean => {
    const stated = annotations?.["dev.sigstore.bundle.predicateType"];
    return DIGEST_PATTERN.test(digest) && (!stated || kinds.some((one) => PREDICATE_TYPES[one] === stated));
  };
  for (const { digest } of (await target.referrers(manifestDigest)).filter(mayBe).slice(0, MAX_REFERRERS)) {
    for await (const signature of signaturesAt(target, digest, manifestDigest, MAX_ATTESTATION_BYTES)) {
      const found = attestationIn(manifestDigest, signature);
      if (found && kinds.includes(found.kind)) yield signature;
    }
  }
}

/** One attestation has to be by someone on each list. `context` lets Sigstore's root be refreshed. */
export async function verifyAttestation(
  manifestDigest: string,
  kind: AttestationKind,
  candidates: AsyncIterable<Signature> | Iterable<Signature>,
  lists: readonly { readonly signers: readonly Signer[] }[],
  context?: Context,
): Promise<{ signer: Signer; signature: Signature } | undefined> {
  for await (const signature of candidates) {
    const content = attestationIn(manifestDigest, signature);
    if (content?.kind !== kind) continue;
    const found = await Promise.all(lists.map(({ signers }) => signerAmong(signers, signature, content, context)));
    const [signer] = found;
    if (signer && found.every(Boolean)) return { signer, signature };
  }
  return undefined;
}

export async function signerAmong(
  signers: readonly Signer[],
  signature: Signature,
  content: SignedContent,
  context: Context | undefined,
): Promise<Signer | undefined> {
  for (const signer of signers) if ((await checkSigner(signer, signature, content, context)).valid) return signer;
  return undefined;
}
