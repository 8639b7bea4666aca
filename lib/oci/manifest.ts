import * as v from "valibot";
import { DIGEST_PATTERN, digestOf } from "../support/digest.ts";
import { type InputOrigin, parseJson, recordOf } from "../support/validate.ts";
import type { Descriptor, FetchedManifest } from "./target.ts";

const MANIFEST_TYPE = "application/vnd.oci.image.manifest.v1+json";
export const INDEX_TYPE = "application/vnd.oci.image.index.v1+json";
const INDEX_TYPES = [INDEX_TYPE, "application/vnd.docker.distribution.manifest.list.v2+json"];
export const MANIFEST_TYPES = [MANIFEST_TYPE, "application/vnd.docker.distribution.manifest.v2+json", ...INDEX_TYPES];
export const MAX_MANIFEST_BYTES = 4 * 1024 * 1024;
const ANY_DIGEST = /^(sha256:[a-f0-9]{64}|(?!sha256:)[a-z0-9]+([+._-][a-z0-9]+)*:[\w=-]+)$/;

const EMPTY_JSON = Buffer.from("{}");
export const EMPTY_CONFIG: { readonly descriptor: Descriptor; readonly bytes: Buffer } = {
  descriptor: describeBytes("application/vnd.oci.empty.v1+json", EMPTY_JSON),
  bytes: EMPTY_JSON,
};

interface Annotated {
  readonly artifactType?: string;
  readonly subject?: Descriptor;
  readonly annotations?: Readonly<Record<string, string>>;
}

export interface ImageManifest extends Annotated {
  readonly config: Descriptor;
  readonly layers: readonly Descriptor[];
}

export interface ImageIndex extends Annotated {
  readonly manifests: readonly Descriptor[];
}

const annotations = v.optional(recordOf(v.string(), v.string()));
// Loose, so that another tool's fields survive when we rewrite its index.
const descriptorSchema = v.looseObject({
  mediaType: v.string(),
  digest: v.pipe(v.string(), v.regex(DIGEST_PATTERN, "must be a SHA-256 digest")),
  size: v.pipe(v.number(), v.safeInteger(), v.minValue(0)),
  artifactType: v.optional(v.string()),
  annotations,
});
/** An index is shared with other tools, whose entries may use another hash. Those are kept, and never followed. */
export const entrySchema = v.looseObject({
  ...descriptorSchema.entries,
  digest: v.pipe(v.string(), v.regex(ANY_DIGEST, "must be a digest")),
});
const common = {
  schemaVersion: v.literal(2),
  artifactType: v.optional(v.string()),
  subject: v.optional(descriptorSchema),
  annotations,
};
// Go writes an empty list as null.
const manifestSchema = v.object({
  ...common,
  config: descriptorSchema,
  layers: v.nullish(v.array(descriptorSchema), []),
});
export const indexSchema = v.looseObject({ ...common, manifests: v.nullish(v.array(entrySchema), []) });
const kindSchema = v.object({ mediaType: v.optional(v.string()), manifests: v.optional(v.unknown()) });

export function parseManifest({ descriptor, bytes }: FetchedManifest): ImageManifest {
  return parseJson(manifestSchema, bytes, originOf(descriptor.digest));
}

export function parseIndex({ descriptor, bytes }: FetchedManifest): ImageIndex {
  return parseJson(indexSchema, bytes, originOf(descriptor.digest));
}

export function isIndex({ descriptor }: FetchedManifest): boolean {
  return INDEX_TYPES.includes(descriptor.mediaType);
}

export function isManifestType({ mediaType }: Descriptor): boolean {
  return MANIFEST_TYPES.includes(mediaType);
}

export function describeBytes(mediaType: string, bytes: Uint8Array): Descriptor {
  return { mediaType, digest: digestOf(bytes), size: bytes.byteLength };
}

export function encodeManifest({ artifactType, config, layers, subject, annotations }: ImageManifest): FetchedManifest {
  return encode(MANIFEST_TYPE, { artifactType, config, layers, subject, annotations });
}

export function encodeIndex(index: ImageIndex): FetchedManifest {
  return encode(INDEX_TYPE, index);
}

/** The type comes from the bytes, which the digest covers, and never from a header, which it does not. */
export function manifestFrom(bytes: Buffer): FetchedManifest {
  const digest = digestOf(bytes);
  const { mediaType, manifests } = parseJson(kindSchema, bytes, originOf(digest));
  const implied = manifests === undefined ? MANIFEST_TYPE : INDEX_TYPE;
  return { descriptor: { mediaType: mediaType ?? implied, digest, size: bytes.length }, bytes };
}

/** What a manifest refers to, and its entry in that subject's list of referrers. */
export function referralOf(fetched: FetchedManifest): { subject: string; entry: Descriptor } | undefined {
  const parsed: Annotated & { config?: Descriptor } = isIndex(fetched) ? parseIndex(fetched) : parseManifest(fetched);
  if (!parsed.subject) return undefined;
  const { mediaType, digest, size } = fetched.descriptor;
  const artifactType = parsed.artifactType || parsed.config?.mediaType;
  const entry = { mediaType, digest, size, artifactType, annotations: parsed.annotations };
  return { subject: parsed.subject.digest, entry };
}

/** Where a registry without the referrers API lists a digest's referrers. */
export function referrersTag(digest: string): string {
  return digest.replace(":", "-");
}

export function distinct(descriptors: readonly Descriptor[]): Descriptor[] {
  return [...new Map(descriptors.map((descriptor) => [descriptor.digest, descriptor])).values()];
}

function encode(mediaType: string, fields: object): FetchedManifest {
  const bytes = Buffer.from(JSON.stringify({ schemaVersion: 2, mediaType, ...fields }));
  return { descriptor: describeBytes(mediaType, bytes), bytes };
}

function originOf(digest: string): InputOrigin {
  return {
    what: `The manifest ${digest}`,
    code: "bad-artifact",
    hint: "Check that the reference names an OCI artifact, or ask its publisher to push it again.",
  };
}
