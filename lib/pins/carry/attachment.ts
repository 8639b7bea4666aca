import { copy } from "../../oci/copy.ts";
import { EMPTY_CONFIG, encodeManifest, isIndex, parseManifest } from "../../oci/manifest.ts";
import type { Descriptor, FetchedManifest, Target } from "../../oci/target.ts";
import { DIGEST_PATTERN } from "../../support/digest.ts";
import { compareText } from "../../support/json.ts";

// A bundle's packages for one platform are one referrer, with a layer for each file. Nobody signs it: the pins are signed.
const ARTIFACT_TYPE = "application/vnd.skilloci.packages.v1";
const LAYER_TYPE = "application/vnd.skilloci.package.v1";
const PLATFORM_ANNOTATION = "dev.skilloci.platform";
const PIN_ANNOTATION = "dev.skilloci.pin";
const NAME_ANNOTATION = "org.opencontainers.image.title";
const MAX_ATTACHMENTS = 100;

/** A tarball, a wheel, a git bundle or a piece of an image. */
export interface PackageFile {
  /** What it has to match: `ALGORITHM:HEX`, or `git:COMMIT`. */
  readonly pin: string;
  readonly name: string;
  readonly digest: string;
  readonly size: number;
  read(): AsyncIterable<Buffer>;
}

export interface Attachment {
  /** Of its manifest. */
  readonly digest: string;
  readonly platform: string;
  readonly files: readonly PackageFile[];
}

/** What is attached to a bundle for one platform. */
export interface AttachedPackages {
  /** As `--platform` takes it. */
  readonly platform: string;
  readonly files: number;
  /** In bytes. */
  readonly size: number;
}

/** The same files give the same manifest, and a file that the target holds already is not sent again. */
export async function attachFiles(
  target: Target,
  { descriptor }: FetchedManifest,
  platform: string,
  given: readonly PackageFile[],
): Promise<Attachment> {
  const files = [...new Map(given.map((file) => [file.pin, file])).values()].sort((a, b) => compareText(a.pin, b.pin));
  const manifest = encodeManifest({
    artifactType: ARTIFACT_TYPE,
    config: EMPTY_CONFIG.descriptor,
    layers: files.map(({ pin, name, digest, size }) => {
      return { mediaType: LAYER_TYPE, digest, size, annotations: { [PIN_ANNOTATION]: pin, [NAME_ANNOTATION]: name } };
    }),
    subject: { mediaType: descriptor.mediaType, digest: descriptor.digest, size: descriptor.size },
    annotations: { [PLATFORM_ANNOTATION]: platform },
  });
  const byDigest = new Map(files.map((file) => [file.digest, file]));
  async function* fetch({ digest }: Descriptor): AsyncIterable<Buffer> {
    yield* byDigest.get(digest)?.read() ?? [EMPTY_CONFIG.bytes];
  }
  await copy({ fetch, resolve: async () => undefined }, target, manifest);
  return { digest: manifest.descriptor.digest, platform, files };
}

/** Reads manifests only, and checks nothing against the pins. */
export async function findAttachments(target: Target, subject: string): Promise<Attachment[]> {
  // Some tools list a referrer under the type of its config, or under none.
  const types = [ARTIFACT_TYPE, EMPTY_CONFIG.descriptor.mediaType, undefined];
  const listed = (await target.referrers(subject))
    .filter(({ digest, artifactType }) => DIGEST_PATTERN.test(digest) && types.includes(artifactType))
    .sort((a, b) => types.indexOf(a.artifactType) - types.indexOf(b.artifactType) || compareText(a.digest, b.digest));
  const attachments: Attachment[] = [];
  for (const { digest } of listed.slice(0, MAX_ATTACHMENTS)) {
    const fetched = await target.resolve(digest);
    const manifest = fetched && !isIndex(fetched) ? parseManifest(fetched) : undefined;
    if (manifest?.artifactType !== ARTIFACT_TYPE || manifest.subject?.digest !== subject) continue;
    const files = manifest.layers.map(({ digest, size, annotations = {} }) => ({
      pin: annotations[PIN_ANNOTATION] ?? "",
      name: annotations[NAME_ANNOTATION] ?? "",
      digest,
      size,
      read: () => target.fetch({ mediaType: LAYER_TYPE, digest, size }),
    }));
    attachments.push({ digest, platform: manifest.annotations?.[PLATFORM_ANNOTATION] ?? "", files });
  }
  return attachments;
}

export function describeAttachments(attachments: readonly Attachment[]): AttachedPackages[] {
  return [...new Set(attachments.map(({ platform }) => platform))].sort().map((platform) => {
    const files = [...filesFor(attachments, platform).values()];
    return { platform, files: files.length, size: files.reduce((sum, { size }) => sum + size, 0) };
  });
}

/** By pin. */
export function filesFor(attachments: readonly Attachment[], platform: string): Map<string, PackageFile> {
  const files = attachments.filter((one) => one.platform === platform).flatMap((one) => one.files);
  return new Map(files.map((file) => [file.pin, file]));
}
