import { createReadStream } from "node:fs";
import { join } from "node:path";
import { describeBytes, encodeManifest } from "../oci/manifest.ts";
import type { FetchedManifest, Target } from "../oci/target.ts";
import { mapInParallel } from "../support/parallel.ts";
import { collectIfGrown } from "../support/runtime.ts";
import { type BundleConfig, canonicalJson, checkConfig, configDocument, IMAGE_CONFIG_FIELD } from "./config.ts";
import { indexOf, inventoryOf } from "./content.ts";
import { descriptionsOf } from "./descriptions.ts";
import { bundleManifest, CONFIG_TYPES, describeLayer, type Shape } from "./layout.ts";
import type { Bundle, GeneratedFile } from "./model.ts";
import { splitIntoLayers } from "./split.ts";
import { type WrittenLayer, writeLayer } from "./write-layer.ts";

/** An artifact that `copy` can read from. */
export interface Packed extends Pick<Target, "resolve" | "fetch"> {
  readonly manifest: FetchedManifest;
  readonly config: BundleConfig;
  /** All blobs together, in bytes. */
  readonly size: number;
}

const LAYERS_AT_ONCE = 6;

/** The layers are kept in `scratch`, which must outlive the result. `destination` gets each as soon as it is packed. */
export async function packBundle(
  bundle: Bundle,
  adapters: readonly GeneratedFile[],
  shape: Shape,
  scratch: string,
  destination?: Pick<Target, "push">,
): Promise<Packed> {
  const config: BundleConfig = {
    ...indexOf(bundle),
    descriptions: descriptionsOf(bundle),
    adapters: inventoryOf(adapters),
  };
  checkConfig(config);

  const adapterContent = new Map(adapters.map(({ path, content }) => [path, [content]]));
  const parts = [
    ...splitIntoLayers(bundle).map((files) => ({
      role: "content" as const,
      files,
      stream: (path: string) => bundle.stream(path),
    })),
    { role: "adapters" as const, files: config.adapters, stream: (path: string) => adapterContent.get(path) ?? [] },
  ];
  const layers = await mapInParallel(parts, LAYERS_AT_ONCE, async ({ role, files, stream }, index) => {
    const written = await writeLayer(join(scratch, `layer-${index}`), files, stream);
    const descriptor = describeLayer(shape, role, written);
    await destination?.push(descriptor, () => bytesOf(written));
    return { ...written, descriptor };
  });

  collectIfGrown();
  const document = configDocument(config);
  const rootfs = { type: "layers", diff_ids: layers.map((layer) => layer.diffId) };
  const imageConfig = { architecture: "unknown", os: "unknown", rootfs, [IMAGE_CONFIG_FIELD]: document };
  const configBytes = Buffer.from(canonicalJson(shape === "image" ? imageConfig : document));
  const configDescriptor = describeBytes(CONFIG_TYPES[shape], configBytes);
  const manifest = encodeManifest(
    bundleManifest(
      shape,
      bundle,
      configDescriptor,
      layers.map((layer) => layer.descriptor),
    ),
  );

  return {
    manifest,
    config,
    size: layers.reduce((sum, layer) => sum + layer.size, configBytes.length),
    resolve: async (digest) => (digest === manifest.descriptor.digest ? manifest : undefined),
    async *fetch({ digest }) {
      const layer = layers.find((candidate) => candidate.digest === digest);
      if (layer) yield* bytesOf(layer);
      else yield digest === configDescriptor.digest ? configBytes : manifest.bytes;
    },
  };
}

function bytesOf({ file }: WrittenLayer): AsyncIterable<Buffer> {
  return createReadStream(file, { highWaterMark: 1024 * 1024 });
}
