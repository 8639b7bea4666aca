import { resolve } from "node:path";
import type { CommonOptions } from "../context.ts";
import { type RegistryOptions, usingTarget } from "../oci/open.ts";
import { withSession } from "../session.ts";
import { millisecondsOf } from "../support/duration.ts";
import { packPolicy } from "../trust/policy/artifact.ts";
import { documentOf, readPolicy, readPolicyFile } from "../trust/policy/file.ts";
import { parsePolicyReference, signedNameOf } from "../trust/policy/reference.ts";
import { nextSerial, requireUnmoved } from "../trust/policy/serial.ts";
import { publishSigned } from "../trust/publish.ts";
import { requireSigning, type SigningOptions } from "../trust/sign.ts";

export interface PolicyPushOptions extends CommonOptions, RegistryOptions, Omit<SigningOptions, "unsigned"> {
  /** With a tag that moves, such as `ghcr.io/org/policy:current`. */
  readonly reference: string;
  /** The policy, in YAML or JSON. The key files that it names are published with it. */
  readonly file: string;
  /** Check the policy and the tag, and neither sign nor upload. */
  readonly dryRun?: boolean;
}

export interface PolicyPushResult {
  readonly repository: string;
  readonly tag: string;
  readonly digest: string;
  /** Higher than that of any earlier push. Clients never go back to a lower one. */
  readonly serial: number;
  readonly rules: number;
  readonly revokedDigests: number;
  readonly revokedKeys: number;
  readonly revokedPackages: number;
  /** In ISO 8601, if the policy has `expires`. */
  readonly expiresAt?: string;
  readonly dryRun: boolean;
  /** Absent in a dry run. */
  readonly signature?: { readonly digest: string; readonly signer: string };
}

/** Publishes a policy for other policies to include. The tag is written last, so it is never visible unsigned. */
export function policyPush(options: PolicyPushOptions): Promise<PolicyPushResult> {
  return withSession(options, async ({ context }) => {
    const { repository, tag } = parsePolicyReference(options.reference);
    const path = resolve(context.cwd, options.file);
    const file = await readPolicyFile(path);
    const policy = documentOf(file);
    // As a client will read it, with no files beside it.
    const {
      rules = [],
      revokedDigests,
      revokedKeys,
      revokedPackages,
    } = await readPolicy(JSON.parse(JSON.stringify(policy)), { path });
    const signing = options.dryRun ? undefined : await requireSigning(options, context);

    return usingTarget(repository, context, { ...options, write: true }, async (target) => {
      const previous = await target.resolve(tag);
      const serial = await nextSerial(target, previous, signing, context);
      const expiresAt = file.expires ? Math.ceil((Date.now() + millisecondsOf(file.expires)) / 1000) : undefined;
      const { manifest, blobs } = packPolicy({ name: signedNameOf(options.reference), serial, expiresAt, policy });
      const result = {
        ...{ repository, tag, digest: manifest.descriptor.digest, serial },
        ...{ rules: rules.length, revokedDigests: revokedDigests.size, revokedKeys: revokedKeys.size },
        revokedPackages: revokedPackages.length,
        expiresAt: expiresAt === undefined ? undefined : new Date(expiresAt * 1000).toISOString(),
      };
      if (!signing) {
        target.discard?.();
        return { ...result, dryRun: true };
      }
      const upload = async (): Promise<void> => {
        await Promise.all(blobs.map(({ descriptor, bytes }) => target.push(descriptor, bytes)));
        await target.push(manifest.descriptor, manifest.bytes);
      };
      const beforeTag = (): Promise<void> => requireUnmoved(target, tag, previous);
      const signed = await publishSigned(target, { manifest, tag, upload, signing, beforeTag }, context);
      return { ...result, dryRun: false, signature: signed && { digest: signed.digest, signer: signing.description } };
    });
  });
}
