import { verify } from "node:crypto";
import { messageOf } from "../errors.ts";
import { identityMatches } from "./identity.ts";
import { hintOf } from "./public-key.ts";
import type { Signature } from "./signatures.ts";
import type { IdentitySigner, KeySigner, Signer } from "./signer.ts";
import { digestsInSimpleSigning, digestsInStatement, PAYLOAD_TYPE, preAuthEncoding } from "./statement.ts";

/** `problem` is set when the signature claims to be this signer's and does not hold. */
export type SignatureCheck = { readonly valid: true } | { readonly valid: false; readonly problem?: string };

export interface SignedContent {
  /** Exactly what the signature has to cover. */
  readonly bytes: Buffer;
  readonly value: Buffer;
}

/** The signed bytes if they approve this manifest, else why not. Neither cosign nor @sigstore/verify checks it all. */
export function contentApproving(manifestDigest: string, { bundle, message }: Signature): SignedContent | string {
  const { dsseEnvelope, messageSignature } = bundle;
  const approve = (digests: string[] | undefined, bytes: Buffer, value: string): SignedContent | string => {
    if (!digests) return "it is an attestation or another kind of statement, not an approval of this bundle";
    return digests.includes(manifestDigest)
      ? { bytes, value: Buffer.from(value, "base64") }
      : "it signs another digest";
  };
  // With both kinds of content, we could read one while the verifier checks the other.
  if (dsseEnvelope?.payloadType === PAYLOAD_TYPE && !messageSignature) {
    const payload = Buffer.from(dsseEnvelope.payload, "base64");
    return approve(digestsInStatement(payload), preAuthEncoding(payload), dsseEnvelope.signatures[0].sig);
  }
  if (messageSignature && message && !dsseEnvelope) {
    const payload = Buffer.from(message, "base64");
    return approve(digestsInSimpleSigning(payload), payload, messageSignature.signature);
  }
  return "it is not in a format that cosign signs artifacts with";
}

/** The signer decides between key and certificate, never the signature. */
export async function checkSigner(
  signer: Signer,
  signature: Signature,
  content: SignedContent,
): Promise<SignatureCheck> {
  try {
    return "publicKey" in signer
      ? checkKey(signer, signature, content)
      : await checkIdentity(signer, signature, content);
  } catch (error) {
    return { valid: false, problem: messageOf(error) };
  }
}

/** A pinned key needs no authority and no log, so this loads none of Sigstore's code. */
function checkKey({ publicKey }: KeySigner, { bundle }: Signature, { bytes, value }: SignedContent): SignatureCheck {
  const material = bundle.verificationMaterial.publicKey;
  if (!material) return { valid: false };
  const key = { key: Buffer.from(publicKey, "base64"), format: "der", type: "spki" } as const;
  if (verify("sha256", bytes, key, value)) return { valid: true };
  return { valid: false, problem: material.hint === hintOf(publicKey) ? "that key did not make it" : undefined };
}

async function checkIdentity(
  signer: IdentitySigner,
  { bundle, claim }: Signature,
  content: SignedContent,
): Promise<SignatureCheck> {
  if (!claim || !identityMatches(signer, claim)) return { valid: false };
  const { verifyCertified } = await import("./certificate.ts");
  try {
    return { valid: identityMatches(signer, verifyCertified(bundle, content.bytes, signer.trustedRoot)) };
  } catch (error) {
    const root = signer.trustedRoot
      ? "the signer's trusted root"
      : "the public Sigstore root in this release (for a private or newer one, give --trusted-root FILE)";
    return { valid: false, problem: `it does not verify against ${root}: ${messageOf(error)}` };
  }
}
