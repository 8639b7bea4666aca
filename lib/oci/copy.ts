import { SkillociError } from "../errors.ts";
import { mapInParallel } from "../support/parallel.ts";
import {
  distinct,
  encodeManifest,
  isIndex,
  isManifestType,
  parseIndex,
  parseManifest,
  referralOf,
  referrersTag,
} from "./manifest.ts";
import { absent, requireSha256 } from "./read.ts";
import type { Descriptor, FetchedManifest, Target } from "./target.ts";

/** With a `name`, a registry can mount blobs that it already holds under that name. */
type CopySource = Pick<Target, "resolve" | "fetch"> & { readonly name?: string };

const TRANSFERS_AT_ONCE = 6;
const MAX_DEPTH = 8;

/** Everything that a manifest names, then the manifest by digest. The caller tags it. */
export async function copy(
  source: CopySource,
  destination: Target,
  manifest: FetchedManifest,
  depth = 0,
): Promise<void> {
  checkDepth(depth, manifest.descriptor.digest);
  const { children, blobs } = partsOf(manifest);
  for (const { digest } of children) {
    const child = await source.resolve(digest);
    if (!child) throw absent(digest, source.name ?? "The source");
    await copy(source, destination, child, depth + 1);
  }
  await mapInParallel(blobs, TRANSFERS_AT_ONCE, (blob) =>
    destination.push(blob, () => source.fetch(blob), source.name),
  );
  await destination.push(manifest.descriptor, manifest.bytes);
}

/** Signatures and whatever else refers to a digest, at any depth, and cosign's older `.sig` tag. Returns their digests. */
export async function copyReferrers(source: Target, destination: Target, digest: string, depth = 0): Promise<string[]> {
  checkDepth(depth, digest);
  const copied: string[] = [];
  for (const hint of await source.referrers(digest)) {
    const referrer = await source.resolve(hint.digest);
    // A fallback index can outlive a manifest that it lists, or list another subject's.
    if (!referrer || referralOf(referrer)?.subject !== digest) continue;
    await copy(source, destination, referrer);
    copied.push(hint.digest, ...(await copyReferrers(source, destination, hint.digest, depth + 1)));
  }
  return depth > 0 ? copied : [...copied, ...(await copyLegacySignatures(source, destination, digest))];
}

/** An index may also list what is not a manifest, which is stored as a blob. */
function partsOf(manifest: FetchedManifest): { children: Descriptor[]; blobs: Descriptor[] } {
  if (!isIndex(manifest)) {
    const { config, layers } = parseManifest(manifest);
    return { children: [], blobs: distinct([config, ...layers]) };
  }
  const entries = distinct(parseIndex(manifest).manifests);
  for (const { digest } of entries) requireSha256(digest);
  return { children: entries.filter(isManifestType), blobs: entries.filter((entry) => !isManifestType(entry)) };
}

async function copyLegacySignatures(source: Target, destination: Target, digest: string): Promise<string[]> {
  const tag = `${referrersTag(digest)}.sig`;
  const ours = await source.resolve(tag);
  if (!ours || ours.descriptor.digest === digest) return [];
  await copy(source, destination, ours);
  const theirs = await destination.resolve(tag);
  const merged = theirs && theirs.descriptor.digest !== digest ? withLayersOf(theirs, ours) : ours;
  await destination.tag(merged, tag);
  return [ours.descriptor.digest];
}

/** The one tag holds a layer for each signer, so replacing it would drop those who signed only at the destination. */
function withLayersOf(theirs: FetchedManifest, ours: FetchedManifest): FetchedManifest {
  const manifest = parseManifest(ours);
  const known = new Set(manifest.layers.map((layer) => JSON.stringify(layer)));
  const extra = parseManifest(theirs).layers.filter((layer) => !known.has(JSON.stringify(layer)));
  return extra.length === 0 ? ours : encodeManifest({ ...manifest, layers: [...manifest.layers, ...extra] });
}

function checkDepth(depth: number, digest: string): void {
  if (depth <= MAX_DEPTH) return;
  throw new SkillociError("limit-exceeded", `${digest} is nested more than ${MAX_DEPTH} manifests deep`, {
    hint: "Check that the reference names a bundle.",
  });
}
