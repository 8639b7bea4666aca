import { verify } from "node:crypto";
import type { Context } from "../context.ts";
import { messageOf } from "../errors.ts";
import type { JsonObject } from "../support/json.ts";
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

/** The statement in a signature, with what has to be verified of it. With both kinds of content it gives none. */
export function envelopeOf({ bundle }: Signature): (SignedContent & { readonly payload: Buffer }) | undefined {
  const { dsseEnvelope, messageSignature } = bundle;
  if (dsseEnvelope?.payloadType !== PAYLOAD_TYPE || messageSignature) return undefined;
  const payload = Buffer.from(dsseEnvelope.payload, "base64");
  return { payload, bytes: preAuthEncoding(payload), value: Buffer.from(dsseEnvelope.signatures[0].sig, "base64") };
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

/**
 * The signer decides between key and certificate, never the signature.
 * Without a context, the public Sigstore's root is the one in this release.
 */
export async function checkSigner(
  signer: Signer,
  signature: Signature,
  content: SignedContent,
  context?: Context,
): Promise<SignatureCheck> {
  if (!("publicKey" in signer)) return checkIdentity(signer, signature, content, context);
  try {
    return checkKey(signer, signature, content);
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
  context: Context | undefined,
): Promise<SignatureCheck> {
  if (!claim || !identityMatches(signer, claim)) return { valid: false };
  const { verifyCertified } = await import("./certificate.ts");
  const against = (root: JsonObject | undefined): SignatureCheck => {
    try {
      return { valid: identityMatches(signer, verifyCertified(bundle, content.bytes, root)) };
    } catch (error) {
      const name = signer.trustedRoot
        ? "the signer's trusted root"
        : "the public Sigstore's root (for a private one, give --trusted-root FILE)";
      return { valid: false, problem: `it does not verify against ${name}: ${messageOf(error)}` };
    }
  };
  if (signer.trustedRoot || !context) return against(signer.trustedRoot);
  const { publicSigstore } = await import("./public-sigstore.ts");
  const check = against((await publicSigstore(context, "daily")).trustedRoot);
  // Sigstore may have added a key today.
  return check.valid ? check : against((await publicSigstore(context, "now")).trustedRoot);
}
