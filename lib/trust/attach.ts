import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { describeBytes, EMPTY_CONFIG, encodeManifest } from "../oci/manifest.ts";
import type { FetchedManifest, Target } from "../oci/target.ts";
import { checkSigner, envelopeOf } from "./check.ts";
import type { Signing } from "./sign.ts";
import { findSignatures, type Signature } from "./signatures.ts";
import type { Signer } from "./signer.ts";
import { BUNDLE_TYPE } from "./statement.ts";

/** An in-toto statement about a manifest. */
export interface Statement {
  readonly predicateType: string;
  /** The whole statement, as JSON. */
  readonly bytes: Buffer;
  /** Whether a statement that this signer attached before makes this one needless. Default: the same bytes. */
  readonly isEquivalent?: (other: Buffer) => boolean;
  /** Where to look for one. Default: among the signatures, which are read only up to a small size. */
  readonly earlier?: AsyncIterable<Signature>;
}

export interface Attached {
  /** Of the manifest that holds the signed statement. */
  readonly digest: string;
  /** False when an equivalent statement was there. */
  readonly created: boolean;
}

/** Signs a statement and attaches it as a referrer, in the form that cosign reads. */
export async function attachStatement(
  target: Target,
  manifest: FetchedManifest,
  { predicateType, bytes, isEquivalent = (other) => other.equals(bytes), earlier }: Statement,
  signing: Signing,
  context: Context,
): Promise<Attached> {
  const subject = manifest.descriptor.digest;
  const { signer, finish } = await signing.prepare(bytes);
  const existing = await findStatement(target, subject, signer, isEquivalent, earlier, context);
  if (existing) return { digest: existing.digest, created: false };

  context.step(`Signing as ${signing.description}`);
  const digest = await pushBundle(target, manifest, predicateType, Buffer.from(JSON.stringify(await finish())));
  if ((await target.referrers(subject)).some((referrer) => referrer.digest === digest))
    return { digest, created: true };
  throw new SkillociError("registry-error", `${target.name} took the signature but does not list it`, {
    hint: "Run the command again. If two jobs sign one digest at the same time, run them one after the other.",
  });
}

/** Looks as a consumer with no lockfile would. cosign's older format does not count: mirroring tools leave it behind. */
export async function findStatement(
  target: Target,
  subject: string,
  signer: Signer,
  isWanted: (statement: Buffer) => boolean,
  candidates = findSignatures(target, subject, []),
  context?: Context,
): Promise<Signature | undefined> {
  for await (const signature of candidates) {
    const content = envelopeOf(signature);
    if (!content || !isWanted(content.payload)) continue;
    if ((await checkSigner(signer, signature, content, context)).valid) return signature;
  }
  return undefined;
}

async function pushBundle(
  target: Target,
  { descriptor }: FetchedManifest,
  predicateType: string,
  bundle: Buffer,
): Promise<string> {
  const layer = describeBytes(BUNDLE_TYPE, bundle);
  const referrer = encodeManifest({
    artifactType: BUNDLE_TYPE,
    config: EMPTY_CONFIG.descriptor,
    layers: [layer],
    subject: { mediaType: descriptor.mediaType, digest: descriptor.digest, size: descriptor.size },
    annotations: {
      "dev.sigstore.bundle.content": "dsse-envelope",
      "dev.sigstore.bundle.predicateType": predicateType,
      "org.opencontainers.image.created": new Date().toISOString().replace(/\.\d+/, ""),
    },
  });
  await Promise.all([target.push(EMPTY_CONFIG.descriptor, EMPTY_CONFIG.bytes), target.push(layer, bundle)]);
  await target.push(referrer.descriptor, referrer.bytes);
  return referrer.descriptor.digest;
}
