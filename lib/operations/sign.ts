import type { CommonOptions } from "../context.ts";
import { type RegistryOptions, usingTarget } from "../oci/open.ts";
import { parseReference } from "../oci/reference.ts";
import { resolveReference } from "../oci/versions.ts";
import { withSession } from "../session.ts";
import { ensureSigned, requireSigning, type SigningOptions } from "../trust/sign.ts";

export interface SignOptions extends CommonOptions, RegistryOptions, Omit<SigningOptions, "unsigned"> {
  /** Best given by digest: a tag signs whatever the registry serves under it. */
  readonly reference: string;
}

export interface SignResult {
  readonly repository: string;
  readonly digest: string;
  /** The digest of the signature's manifest. */
  readonly signature: string;
  /** False when this signer had already signed. */
  readonly created: boolean;
  readonly signer: string;
  /** What a consumer gives to `pull` to accept this signer. */
  readonly trustFlags: string;
}

export function sign(options: SignOptions): Promise<SignResult> {
  return withSession(options, async ({ context }) => {
    const reference = parseReference(options.reference);
    const { repository } = reference;
    const signing = await requireSigning(options, context);
    return usingTarget(repository, context, { ...options, write: true }, async (target) => {
      const { manifest } = await resolveReference(target, reference);
      const { digest } = manifest.descriptor;
      if (!reference.digest) {
        context.warn(`Signing what ${repository} serves now, ${digest}. Name a digest to sign only what you reviewed.`);
      }
      const { digest: signature, created } = await ensureSigned(target, manifest, signing, context);
      return { repository, digest, signature, created, signer: signing.description, trustFlags: signing.trustFlags };
    });
  });
}
