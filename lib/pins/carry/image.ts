import * as v from "valibot";
import type { ImagePin } from "../../bundle/pins.ts";
import { SkillociError } from "../../errors.ts";
import { type ImageManifest, isIndex, parseIndex, parseManifest } from "../../oci/manifest.ts";
import { absent } from "../../oci/read.ts";
import { parseReference } from "../../oci/reference.ts";
import type { FetchedManifest } from "../../oci/target.ts";
import { withRegistry } from "../image.ts";
import { architectureOf, type Platform } from "../platform.ts";
import type { PackageFile } from "./attachment.ts";
import type { DownloadJob } from "./gathering.ts";

const entrySchema = v.object({ platform: v.object({ os: v.literal("linux"), architecture: v.string() }) });

/** The way from a pinned digest to one platform's layers. */
export interface ImageChain extends Pick<ImageManifest, "config" | "layers"> {
  /** Only where the pin names one. */
  readonly index?: FetchedManifest;
  readonly manifest: FetchedManifest;
}

/** `read` has to check each manifest against its digest. Engines on macOS and Windows run Linux images. */
export async function followImage(
  pin: ImagePin,
  platform: Platform,
  read: (digest: string) => Promise<FetchedManifest>,
  subject: string,
): Promise<ImageChain> {
  const top = await read(pin.digest);
  if (!isIndex(top)) return { ...parseManifest(top), manifest: top };
  const architecture = architectureOf(platform);
  const entry = parseIndex(top).manifests.find(
    (one) => v.is(entrySchema, one) && one.platform.architecture === architecture,
  );
  if (!entry) {
    throw new SkillociError("invalid-input", `The image of ${subject} has no build for linux/${architecture}`, {
      hint: "Name only platforms that it was built for with --platform.",
    });
  }
  const manifest = await read(entry.digest);
  return { ...parseManifest(manifest), index: top, manifest };
}

/** Its manifests travel as plain files, since a registry refuses an index unless it holds every architecture. */
export async function gatherImage(
  pin: ImagePin,
  image: string,
  platform: Platform,
  job: DownloadJob,
): Promise<PackageFile[]> {
  const source = await job.open(parseReference(withRegistry(image)).repository);
  const read = async (digest: string): Promise<FetchedManifest> => {
    const manifest = await source.resolve(digest);
    if (!manifest) throw absent(digest, source.name);
    return manifest;
  };
  const { index, manifest, config, layers } = await followImage(pin, platform, read, job.subject);
  const named = ({ digest, size }: Pick<PackageFile, "digest" | "size">): Omit<PackageFile, "read"> => ({
    pin: digest,
    name: digest.replace(":", "-"),
    digest,
    size,
  });
  return [
    ...[...(index ? [index] : []), manifest].map(({ descriptor, bytes }) => ({
      ...named(descriptor),
      async *read() {
        yield bytes;
      },
    })),
    ...[config, ...layers].map((blob) => ({ ...named(blob), read: () => source.fetch(blob) })),
  ];
}
