import { gunzipSync, gzipSync } from "node:zlib";
import * as v from "valibot";
import { canonicalJson } from "../bundle/config.ts";
import { SkillociError } from "../errors.ts";
import { describeBytes, EMPTY_CONFIG, encodeManifest, isIndex, parseManifest } from "../oci/manifest.ts";
import { readBlob } from "../oci/read.ts";
import type { Descriptor, FetchedManifest, Target } from "../oci/target.ts";
import { parseJson } from "../support/validate.ts";
import { type Release, type Releases, releaseSchema } from "./release.ts";

/** `current` holds each repository's first choice, which is all that most searches read. `other` holds the rest. */
type Layer = "current" | "other";

export interface Catalog {
  readonly digest: string;
  /** By repository, and within one, in the order in which to offer them. */
  read(layer: Layer): Promise<Release[]>;
}

export interface PackedCatalog {
  readonly manifest: FetchedManifest;
  readonly blobs: readonly { readonly descriptor: Descriptor; readonly bytes: Buffer }[];
}

export const DEFAULT_TAG = "latest";
const CATALOG_TYPE = "application/vnd.skilloci.catalog.v1";
const MAX_LAYER_BYTES = 128 * 1024 * 1024;
const TOO_LARGE = `A catalogue holds at most ${MAX_LAYER_BYTES / 1024 / 1024} MiB of text in a layer`;

const layerType = (layer: Layer): string => `application/vnd.skilloci.catalog.${layer}.v1.json+gzip`;

/** There is no date in it, so the same list gives the same digest. */
export function packCatalog(repositories: readonly Releases[]): PackedCatalog {
  const current = repositories.map(([first]) => first);
  const other = repositories.flatMap(([, ...rest]) => rest);
  const layers = [packLayer("current", current), packLayer("other", other)];
  const manifest = encodeManifest({
    artifactType: CATALOG_TYPE,
    config: EMPTY_CONFIG.descriptor,
    layers: layers.map(({ descriptor }) => descriptor),
  });
  return { manifest, blobs: [EMPTY_CONFIG, ...layers] };
}

function packLayer(layer: Layer, releases: readonly Release[]): PackedCatalog["blobs"][number] {
  const json = Buffer.from(`[${releases.map((release) => canonicalJson(release)).join(",")}]`);
  if (json.length > MAX_LAYER_BYTES) {
    throw new SkillociError("limit-exceeded", TOO_LARGE, {
      hint: "List fewer versions, as in REPO:^2, or publish several catalogues.",
    });
  }
  const bytes = gzipSync(json);
  return { descriptor: describeBytes(layerType(layer), bytes), bytes };
}

export function isCatalog(manifest: FetchedManifest): boolean {
  return !isIndex(manifest) && parseManifest(manifest).artifactType === CATALOG_TYPE;
}

/** The caller verifies the manifest's signature. */
export function catalogOf(target: Target, manifest: FetchedManifest): Catalog {
  const origin = {
    what: `The catalogue ${target.name}`,
    code: "bad-artifact",
    hint: "Ask its publisher to run `skilloci catalog push` again.",
  } as const;
  return {
    digest: manifest.descriptor.digest,
    async read(layer) {
      const descriptor = parseManifest(manifest).layers.find(({ mediaType }) => mediaType === layerType(layer));
      if (!descriptor) throw new SkillociError(origin.code, `${origin.what} lacks its ${layer} layer`, origin);
      const bytes = await readBlob(target, descriptor, MAX_LAYER_BYTES);
      let json: Buffer;
      try {
        json = gunzipSync(bytes, { maxOutputLength: MAX_LAYER_BYTES });
      } catch {
        throw new SkillociError(origin.code, `${origin.what} cannot be unpacked`, { ...origin, details: [TOO_LARGE] });
      }
      return parseJson(v.array(releaseSchema), json, origin);
    },
  };
}
