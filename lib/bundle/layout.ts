import { SkillociError } from "../errors.ts";
import type { ImageManifest } from "../oci/manifest.ts";
import type { Descriptor } from "../oci/target.ts";
import { needsNewerClient } from "./config.ts";
import { LIMITS } from "./limits.ts";
import type { Metadata } from "./model.ts";

/** `image` uses only standard image types, for registries that refuse ours. */
export type Shape = "artifact" | "image";
export type LayerRole = "content" | "adapters";

export interface ArtifactLayout {
  readonly shape: Shape;
  readonly config: Descriptor;
  readonly content: readonly Descriptor[];
  readonly adapters: readonly Descriptor[];
}

const ARTIFACT_TYPE = "application/vnd.skilloci.bundle.v1";
const ROLE_ANNOTATION = "dev.skilloci.layer";
const TYPE_ANNOTATION = "dev.skilloci.artifact-type";
const IMAGE_LAYER_TYPE = "application/vnd.oci.image.layer.v1.tar+gzip";

/** What else skilloci publishes. */
const OTHER_ARTIFACTS = [
  {
    prefix: "application/vnd.skilloci.catalog.",
    what: "a catalogue",
    hint: "Find a bundle in it with `skilloci search WORDS --catalog REF`.",
  },
  { prefix: "application/vnd.skilloci.policy.", what: "a policy", hint: "Name it under `include` in your policy." },
];

export const CONFIG_TYPES: Readonly<Record<Shape, string>> = {
  artifact: "application/vnd.skilloci.bundle.config.v1+json",
  image: "application/vnd.oci.image.config.v1+json",
};

export function describeLayer(shape: Shape, role: LayerRole, blob: { digest: string; size: number }): Descriptor {
  const mediaType = shape === "image" ? IMAGE_LAYER_TYPE : `application/vnd.skilloci.bundle.${role}.v1.tar+gzip`;
  return { mediaType, digest: blob.digest, size: blob.size, annotations: { [ROLE_ANNOTATION]: role } };
}

export function bundleManifest(
  shape: Shape,
  metadata: Metadata,
  config: Descriptor,
  layers: Descriptor[],
): ImageManifest {
  const standard = {
    title: metadata.name,
    version: metadata.version,
    description: metadata.description,
    licenses: metadata.license,
    authors: metadata.author?.name,
    url: metadata.homepage,
    source: metadata.repository,
  };
  const annotations = Object.fromEntries(
    Object.entries(standard).flatMap(([key, value]) => (value ? [[`org.opencontainers.image.${key}`, value]] : [])),
  );
  return shape === "image"
    ? { config, layers, annotations: { ...annotations, [TYPE_ANNOTATION]: ARTIFACT_TYPE } }
    : { artifactType: ARTIFACT_TYPE, config, layers, annotations };
}

/** Undefined for a manifest that is not ours. Layers of an unknown role are ignored. */
export function layoutOf(manifest: ImageManifest): ArtifactLayout | undefined {
  const type = manifest.artifactType ?? manifest.annotations?.[TYPE_ANNOTATION];
  if (!type?.startsWith("application/vnd.skilloci.")) return undefined;
  const other = OTHER_ARTIFACTS.find(({ prefix }) => type.startsWith(prefix));
  if (other) throw new SkillociError("invalid-input", `That is ${other.what}, not a bundle`, { hint: other.hint });
  if (type !== ARTIFACT_TYPE) throw needsNewerClient(type);
  const withRole = (role: LayerRole): Descriptor[] =>
    manifest.layers.filter((layer) => layer.annotations?.[ROLE_ANNOTATION] === role);
  const [content, adapters] = [withRole("content"), withRole("adapters")];
  const bytes = [...content, ...adapters].reduce((sum, layer) => sum + layer.size, 0);
  // Twice the content limit leaves room for tar headers and for files that do not compress.
  if (content.length > LIMITS.contentLayers || adapters.length > 1 || bytes > 2 * LIMITS.totalBytes) {
    throw new SkillociError(
      "limit-exceeded",
      `The bundle's ${manifest.layers.length} layers of ${bytes} bytes pass the limit`,
      {
        hint: "Ask the publisher to push it again with skilloci.",
      },
    );
  }
  return { shape: manifest.artifactType ? "artifact" : "image", config: manifest.config, content, adapters };
}
