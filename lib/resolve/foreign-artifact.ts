import { codeIdOf } from "../bundle/config.ts";
import { contentOf, indexOf } from "../bundle/content.ts";
import {
  extractForeign,
  foreignLayers,
  foreignMetadata,
  foreignRequirements,
  pickForeignManifest,
} from "../bundle/foreign.ts";
import { SkillociError } from "../errors.ts";
import { isIndex, parseIndex, parseManifest } from "../oci/manifest.ts";
import { readBlob } from "../oci/read.ts";
import type { FetchedManifest } from "../oci/target.ts";
import type { Session } from "../session.ts";
import { readSource } from "../source/read.ts";
import type { Artifact, Repository } from "./artifact.ts";

const MAX_LAYER_BYTES = 128 * 1024 * 1024;

/** Another tool's artifact has no inventory, so its layers are kept, and read as a source folder each time. */
export async function readForeignArtifact(
  repository: Repository,
  signed: FetchedManifest,
  session: Session,
): Promise<Artifact> {
  const { digest } = signed.descriptor;
  const fetched = isIndex(signed) ? await repository.manifest(pickForeignManifest(parseIndex(signed)).digest) : signed;
  const manifest = parseManifest(fetched);
  const layers = foreignLayers(manifest);
  if (!layers) {
    throw new SkillociError("unsupported-format", `${repository.name}@${digest} is not a bundle of skills`, {
      details: [`its type is ${manifest.artifactType ?? manifest.config.mediaType}`],
      hint: "Check the reference.",
    });
  }
  const metadata = [signed.bytes, fetched.bytes];
  const folder = await extractForeign(
    layers,
    async function* (layer) {
      const bytes = await readBlob(repository, layer, MAX_LAYER_BYTES);
      metadata.push(bytes);
      yield bytes;
    },
    session.scratch(),
  );
  const { name, version } = foreignMetadata(manifest);
  const { bundle, findings } = await readSource(folder, { version, fallbackName: name }, session.context);
  const details = findings
    .filter(({ severity }) => severity === "error")
    .map(({ file, message }) => `${file}: ${message}`);
  if (details.length > 0) {
    throw new SkillociError("bad-artifact", `${repository.name}@${digest} cannot be installed`, {
      details,
      hint: "Tell its publisher.",
    });
  }
  const index = indexOf(bundle);
  return {
    digest,
    format: "foreign",
    repository,
    requiredBundles: foreignRequirements([manifest, ...(isIndex(signed) ? [parseIndex(signed)] : [])]),
    index,
    adapters: [],
    metadata,
    content: contentOf(bundle),
    adapterContent: async () => {},
    codeId: () => codeIdOf(index),
  };
}
