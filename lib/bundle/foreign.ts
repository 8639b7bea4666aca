import { SkillociError } from "../errors.ts";
import type { ImageIndex, ImageManifest } from "../oci/manifest.ts";
import type { Descriptor } from "../oci/target.ts";
import { unlessEmpty } from "../support/values.ts";
import { NAME_PATTERN } from "./paths.ts";

export { extractForeign } from "./foreign-extract.ts";

/** The Agent Skills draft and skr, the Agent Package draft, skillimage's own profile, and Grimoire. */
const SKILL_LAYER =
  /^application\/vnd\.(agent-?skills\.skill\.(content|layer)|agentpackage\.(skill|plugin)\.payload|redhat\.agentskill\.layer|grimoire\.artifact\.layer)\.v1[.+]tar(\+gzip)?$/;
const IMAGE_LAYER = /^application\/vnd\.(oci\.image\.layer\.v1\.tar(\+gzip)?|docker\.image\.rootfs\.diff\.tar\.gzip)$/;
/** ToolHive and skillimage use plain image layers, so only their labels tell them from any container. */
const SKILL_IMAGE = /^(dev\.toolhive\.(skills|plugins)|io\.skillimage)\./;
const COLLECTION = /^application\/vnd\.agent-?skills\.(collection|catalog)\.v1$/;

const NAME_KEYS = [
  "io.agentskills.skill.name",
  "dev.toolhive.skills.name",
  "dev.toolhive.plugins.name",
  "org.opencontainers.image.title",
];
const VERSION_KEYS = [
  "dev.toolhive.skills.version",
  "dev.toolhive.plugins.version",
  "com.skr.version",
  "org.opencontainers.image.version",
];
const REQUIREMENT_KEYS = ["dev.toolhive.skills.requires", "dev.toolhive.plugins.requires", "com.skr.dependencies"];
const REFERENCE_KEYS = ["io.agentskills.skill.ref", "org.opencontainers.image.ref.name"];

type ArtifactLabels = Pick<Descriptor, "artifactType" | "annotations">;

/** The tar layers of a skill that another tool published; undefined for anything else. */
export function foreignLayers(manifest: ImageManifest): Descriptor[] | undefined {
  const kind = manifest.annotations?.["com.grimoire.kind"] ?? "skill";
  if (kind !== "skill") {
    throw new SkillociError("unsupported-format", `This is a Grimoire ${kind}, and skilloci reads only its skills`, {
      hint: "Pull each skill by its own reference.",
    });
  }
  const isImage = isSkillImage(manifest);
  const layers = manifest.layers.filter(
    ({ mediaType }) => SKILL_LAYER.test(mediaType) || (isImage && IMAGE_LAYER.test(mediaType)),
  );
  return layers.length > 0 ? layers : undefined;
}

/** A title that could not name a bundle is left out. */
export function foreignMetadata(manifest: ImageManifest): { name?: string; version?: string } {
  return {
    name: valuesOf(manifest, NAME_KEYS).find((name) => NAME_PATTERN.test(name)),
    version: valuesOf(manifest, VERSION_KEYS)[0],
  };
}

/** The references of the other artifacts that this one needs. Each tool writes a JSON list of them. */
export function foreignRequirements(manifests: readonly ArtifactLabels[]): string[] | undefined {
  const written = manifests.flatMap((manifest) => valuesOf(manifest, REQUIREMENT_KEYS));
  const references = written.flatMap((list) => list.match(/[^\s,"[\]]+/g) ?? []).filter((word) => word !== "null");
  return unlessEmpty([...new Set(references)]);
}

/** Every platform of a skill holds the same files. Taking the first installs the same bytes on every machine. */
export function pickForeignManifest(index: ImageIndex): Descriptor {
  if (COLLECTION.test(index.artifactType ?? "")) {
    throw new SkillociError("unsupported-format", "This is a collection: a list of skills that are published apart", {
      details: index.manifests.map(
        (member) => [...valuesOf(member, REFERENCE_KEYS), ...valuesOf(member, NAME_KEYS)][0] ?? member.digest,
      ),
      advice: (command) => `Pull each one that you want with ${command("pull", "REF")}.`,
    });
  }
  const picked = index.manifests.find((member) => isSkillImage(index) || isSkillImage(member));
  if (picked) return picked;
  throw new SkillociError("unsupported-format", "This is an image index that holds no skills", {
    hint: "Check the reference: it may name a container image.",
  });
}

function isSkillImage({ artifactType = "", annotations = {} }: ArtifactLabels): boolean {
  return [artifactType, ...Object.keys(annotations)].some((label) => SKILL_IMAGE.test(label));
}

function valuesOf({ annotations }: ArtifactLabels, keys: readonly string[]): string[] {
  return keys.flatMap((key) => annotations?.[key] || []);
}
