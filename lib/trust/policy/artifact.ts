import * as v from "valibot";
import { SkillociError } from "../../errors.ts";
import { describeBytes, EMPTY_CONFIG, encodeManifest, isIndex, parseManifest } from "../../oci/manifest.ts";
import { readBlob } from "../../oci/read.ts";
import type { Descriptor, FetchedManifest, Target } from "../../oci/target.ts";
import { parseJson } from "../../support/validate.ts";
import { MAX_POLICY_BYTES } from "./schema.ts";

const ARTIFACT_TYPE = "application/vnd.skilloci.policy.v1";
const LAYER_TYPE = "application/vnd.skilloci.policy.v1+json";

/** The artifact's one layer. */
export const publishedSchema = v.object({
  /** The reference that it was published under. */
  name: v.string(),
  serial: v.pipe(v.number(), v.safeInteger(), v.minValue(1)),
  /** In seconds since 1970. Past it, a copy is stale whoever still serves it. */
  expiresAt: v.optional(v.pipe(v.number(), v.safeInteger())),
  policy: v.unknown(),
});

export type PublishedPolicy = v.InferOutput<typeof publishedSchema>;

export interface PackedPolicy {
  readonly manifest: FetchedManifest;
  readonly blobs: readonly { readonly descriptor: Descriptor; readonly bytes: Buffer }[];
}

export function packPolicy(published: PublishedPolicy): PackedPolicy {
  const bytes = Buffer.from(JSON.stringify(published));
  if (bytes.length > MAX_POLICY_BYTES) {
    throw new SkillociError("limit-exceeded", "With its keys written out, the policy is larger than 8 MiB", {
      hint: "Move a part into a second policy, and include both.",
    });
  }
  const descriptor = describeBytes(LAYER_TYPE, bytes);
  const manifest = encodeManifest({
    artifactType: ARTIFACT_TYPE,
    config: EMPTY_CONFIG.descriptor,
    layers: [descriptor],
  });
  return { manifest, blobs: [EMPTY_CONFIG, { descriptor, bytes }] };
}

/** Undefined for any other kind of artifact. It checks no signature. */
export async function unpackPolicy(target: Target, fetched: FetchedManifest): Promise<PublishedPolicy | undefined> {
  const manifest = isIndex(fetched) ? undefined : parseManifest(fetched);
  const layer = manifest?.layers.find(({ mediaType }) => mediaType === LAYER_TYPE);
  if (manifest?.artifactType !== ARTIFACT_TYPE || !layer) return undefined;
  return parseJson(publishedSchema, await readBlob(target, layer, MAX_POLICY_BYTES), {
    what: `The policy at ${target.name}`,
    code: "bad-artifact",
    hint: "Ask whoever keeps it to run `skilloci policy push` again.",
  });
}
