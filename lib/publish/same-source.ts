import { type BundleConfig, canonicalJson, decodeConfig } from "../bundle/config.ts";
import { layoutOf } from "../bundle/layout.ts";
import { LIMITS } from "../bundle/limits.ts";
import type { Packed } from "../bundle/pack.ts";
import type { Context } from "../context.ts";
import { isIndex, parseManifest } from "../oci/manifest.ts";
import { readBlob } from "../oci/read.ts";
import type { FetchedManifest, Target } from "../oci/target.ts";
import { isSigned, type Signing } from "../trust/sign.ts";

/** The tag's manifest, if it holds this source. Another zlib changes the layers, and another skilloci the adapters. */
export async function sameSourceAt(
  target: Target,
  tag: string,
  packed: Packed,
  signing: Signing | undefined,
  context: Context,
): Promise<FetchedManifest | undefined> {
  const present = await target.resolve(tag);
  if (!present || isIndex(present)) return undefined;
  if (present.descriptor.digest === packed.manifest.descriptor.digest) return present;
  const layout = layoutOf(parseManifest(present));
  if (!layout || layout.shape !== layoutOf(parseManifest(packed.manifest))?.shape) return undefined;
  const { config } = decodeConfig(await readBlob(target, layout.config, LIMITS.configBytes), layout.shape === "image");
  if (sourceOf(config) !== sourceOf(packed.config)) return undefined;
  // Layers that we did not make could hold anything, so they stand only if this signer vouched for them before.
  return !signing || (await isSigned(target, present, signing, context)) ? present : undefined;
}

/** Without what is derived from the source. */
function sourceOf(config: BundleConfig): string {
  return canonicalJson({ ...config, adapters: [], descriptions: undefined });
}
