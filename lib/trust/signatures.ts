import * as v from "valibot";
import { hasCode, SkillociError } from "../errors.ts";
import { parseManifest, referrersTag } from "../oci/manifest.ts";
import { readBlob } from "../oci/read.ts";
import type { Descriptor, Target } from "../oci/target.ts";
import { DIGEST_PATTERN } from "../support/digest.ts";
import { tryJson } from "../support/validate.ts";
import { identityFlags } from "./identity.ts";
import { describeKey } from "./public-key.ts";
import { describeSigner } from "./signer.ts";
import { BUNDLE_TYPE, PREDICATE_TYPE } from "./statement.ts";

const SIMPLE_SIGNING_TYPE = "application/vnd.dev.cosign.simplesigning.v1+json";
const MAX_SIGNATURE_BYTES = 256 * 1024;
export const MAX_REFERRERS = 200;
const MAX_LEGACY_SIGNATURES = 100;
const JUNK = ["bad-artifact", "digest-mismatch", "limit-exceeded", "unsupported-format", "registry-not-found"];

const certificateSchema = v.looseObject({ rawBytes: v.string() });

/** The parts of a Sigstore bundle that we read ourselves. The rest is kept for @sigstore/verify. */
const bundleSchema = v.looseObject({
  verificationMaterial: v.looseObject({
    publicKey: v.optional(v.looseObject({ hint: v.optional(v.string()) })),
    certificate: v.optional(certificateSchema),
    x509CertificateChain: v.optional(v.looseObject({ certificates: v.array(certificateSchema) })),
  }),
  dsseEnvelope: v.optional(
    v.looseObject({
      payload: v.string(),
      payloadType: v.string(),
      signatures: v.strictTuple([v.looseObject({ sig: v.string() })]),
    }),
  ),
  messageSignature: v.optional(v.looseObject({ signature: v.string() })),
});

export const signatureSchema = v.object({
  /** Of the manifest that holds the signature. */
  digest: v.pipe(v.string(), v.regex(DIGEST_PATTERN)),
  bundle: bundleSchema,
  /** Only in cosign's older format: the signed message, in base64. */
  message: v.optional(v.string()),
  /** What the certificate says, unverified. Only a keyless signature has it. */
  claim: v.optional(v.object({ identity: v.string(), issuer: v.string(), sourceRepository: v.optional(v.string()) })),
});

export type SigstoreBundle = v.InferOutput<typeof bundleSchema>;
export type Signature = v.InferOutput<typeof signatureSchema>;

/** Unverified candidates, cheapest first. Nothing is requested before the consumer asks for more. */
export async function* findSignatures(
  target: Target,
  manifestDigest: string,
  hints: readonly string[],
): AsyncIterable<Signature> {
  for (const hint of hints.slice(0, MAX_REFERRERS)) yield* signaturesAt(target, hint, manifestDigest);

  const referrers = (await target.referrers(manifestDigest))
    .filter(({ digest }) => DIGEST_PATTERN.test(digest) && !hints.includes(digest))
    .sort((a, b) => likelihood(b) - likelihood(a));
  for (const { digest } of referrers.slice(0, MAX_REFERRERS)) yield* signaturesAt(target, digest, manifestDigest);

  for await (const signature of signaturesAt(target, `${referrersTag(manifestDigest)}.sig`, manifestDigest)) {
    if (!hints.includes(signature.digest)) yield signature;
  }
  if (referrers.length > MAX_REFERRERS) {
    throw new SkillociError("registry-error", `Could not check all signatures of ${target.name}@${manifestDigest}`, {
      details: [`${referrers.length} artifacts are attached to it, and only ${MAX_REFERRERS} are read`],
      hint: "Ask the publisher to delete those that are no longer needed.",
    });
  }
}

/** Who a signature says made it. Anyone can claim anything: only `verifySignatures` gives proof. */
export function claimedSigner({ bundle, claim }: Signature): { description: string; flags: string } {
  if (claim) return { description: describeSigner(claim), flags: identityFlags(claim) };
  const hint = bundle.verificationMaterial.publicKey?.hint;
  return { description: hint ? describeKey(hint) : "an unnamed key", flags: "--key PUBLISHER.pub" };
}

/** cosign lists its signatures under the wrong type, so what a referrer says of itself only decides the order. */
function likelihood({ artifactType, annotations }: Descriptor): number {
  const predicateType = annotations?.["dev.sigstore.bundle.predicateType"] ?? PREDICATE_TYPE;
  return predicateType === PREDICATE_TYPE ? Number(artifactType === BUNDLE_TYPE) : -1;
}

/** The signatures in one manifest that is attached to `manifestDigest`. */
export async function* signaturesAt(
  target: Target,
  tagOrDigest: string,
  manifestDigest: string,
  maxBytes = MAX_SIGNATURE_BYTES,
): AsyncIterable<Signature> {
  const found = await unlessJunk(async () => {
    const fetched = await target.resolve(tagOrDigest);
    return fetched && { digest: fetched.descriptor.digest, manifest: parseManifest(fetched) };
  });
  if (!found) return;
  const { subject, layers } = found.manifest;
  const candidates = subject
    ? layers.filter(({ mediaType }) => subject.digest === manifestDigest && mediaType === BUNDLE_TYPE).slice(0, 1)
    : layers.filter(({ mediaType }) => mediaType === SIMPLE_SIGNING_TYPE).slice(-MAX_LEGACY_SIGNATURES);
  for (const layer of candidates) {
    const bytes = await unlessJunk(() => readBlob(target, layer, maxBytes));
    const signature = bytes && (await readSignature(found.digest, layer, bytes));
    if (signature) yield signature;
  }
}

async function readSignature(digest: string, layer: Descriptor, bytes: Buffer): Promise<Signature | undefined> {
  const legacy = layer.mediaType === SIMPLE_SIGNING_TYPE;
  const bundle = legacy ? (await import("./legacy.ts")).bundleOfLegacy(layer, bytes) : tryJson(bundleSchema, bytes);
  if (!bundle) return undefined;
  const signature = { digest, bundle, ...(legacy && { message: bytes.toString("base64") }) };
  const { certificate, x509CertificateChain } = bundle.verificationMaterial;
  const leaf = certificate ?? x509CertificateChain?.certificates[0];
  if (!leaf) return signature;
  const { readIdentity } = await import("./certificate.ts");
  try {
    return { ...signature, claim: readIdentity(Buffer.from(leaf.rawBytes, "base64")) };
  } catch {
    return undefined;
  }
}

/** Any other failure means "could not check", which must never pass for "unsigned". */
async function unlessJunk<Value>(read: () => Promise<Value>): Promise<Value | undefined> {
  try {
    return await read();
  } catch (error) {
    if (hasCode(error, ...JUNK)) return undefined;
    throw error;
  }
}
