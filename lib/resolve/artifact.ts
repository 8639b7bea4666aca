import { decodeConfig } from "../bundle/config.ts";
import type { Content } from "../bundle/content.ts";
import { layoutOf } from "../bundle/layout.ts";
import { LIMITS } from "../bundle/limits.ts";
import { loadBundle } from "../bundle/load.ts";
import type { Bundle, BundleIndex, FileEntry } from "../bundle/model.ts";
import { type ErrorOptions, SkillociError } from "../errors.ts";
import { isIndex, manifestFrom, parseManifest } from "../oci/manifest.ts";
import { readBlob } from "../oci/read.ts";
import type { Descriptor, FetchedManifest, Target } from "../oci/target.ts";
import type { Session } from "../session.ts";
import type { Finding } from "../source/findings.ts";
import { readStoredBlob } from "../store/records.ts";
import { hexOf } from "../support/digest.ts";

/** A bundle behind a manifest or a commit. Its content is checked against the inventory as it is read. */
export interface Artifact {
  readonly digest: string;
  readonly format: "artifact" | "image" | "foreign" | "git";
  /** Where one digest can be read as more than one bundle, says which this is. */
  readonly parseId?: string;
  /** What lint found in a git source that was just resolved. */
  readonly findings?: readonly Finding[];
  /** A git source that has only its folder's or repository's name. */
  readonly isUnnamed?: boolean;
  /** The plugins that could be taken instead, where a marketplace was read as a whole. */
  readonly plugins?: readonly string[];
  /** What another tool's artifact says that it needs beside it. */
  readonly requiredBundles?: readonly string[];
  /** Where its referrers are. Absent for a git source. */
  readonly repository?: Repository;
  readonly index: BundleIndex;
  /** The inventory of the adapter layer. */
  readonly adapters: readonly FileEntry[];
  /** What the store needs to check this artifact again offline. */
  readonly metadata: readonly Buffer[];
  readonly content: Content;
  readonly adapterContent: Content;
  /** Where its files are on disk already, so that they need not be copied to be read. */
  inPlace?(): Promise<Bundle>;
  codeId(): string;
}

const MAX_PREFETCH_BYTES = 24 * 1024 * 1024;

/** One repository, read through the store, so that what was pulled before needs no request. */
export class Repository implements Pick<Target, "fetch"> {
  readonly name: string;
  readonly #session: Session;
  readonly #early = new Map<string, Promise<Buffer[]>>();

  constructor(name: string, session: Session) {
    this.name = name;
    this.#session = session;
  }

  target(): Promise<Target> {
    return this.#session.target(this.name);
  }

  stored(digest: string): Buffer | undefined {
    return readStoredBlob(this.#session.context, hexOf(digest));
  }

  async manifest(digest: string): Promise<FetchedManifest> {
    const bytes = this.stored(digest);
    if (bytes) return manifestFrom(bytes);
    const { resolveReference } = await import("../oci/versions.ts");
    return (await resolveReference(await this.target(), { repository: this.name, digest })).manifest;
  }

  async *fetch(descriptor: Descriptor): AsyncIterable<Buffer> {
    const early = this.#early.get(descriptor.digest);
    // Its memory is given back. A second read comes from the cache.
    this.#early.delete(descriptor.digest);
    if (early) return yield* await early;
    const bytes = this.stored(descriptor.digest);
    if (bytes?.length === descriptor.size) yield bytes;
    else yield* (await this.target()).fetch(descriptor);
  }

  /** Downloads a modest artifact while its signature is checked. Nothing is unpacked, and a failure shows when the blob is read. */
  prefetch(manifest: FetchedManifest): void {
    const layout = isIndex(manifest) ? undefined : layoutOf(parseManifest(manifest));
    if (!layout || this.stored(manifest.descriptor.digest)) return;
    const blobs = [layout.config, ...layout.content];
    if (blobs.reduce((sum, { size }) => sum + size, 0) > MAX_PREFETCH_BYTES) return;
    for (const blob of blobs) {
      const download = this.target().then((target) => toArray(target.fetch(blob)));
      download.catch(() => {});
      this.#early.set(blob.digest, download);
    }
  }
}

async function toArray(chunks: AsyncIterable<Buffer>): Promise<Buffer[]> {
  const all: Buffer[] = [];
  for await (const chunk of chunks) all.push(chunk);
  return all;
}

export async function readArtifact(
  repository: Repository,
  manifest: FetchedManifest,
  session: Session,
): Promise<Artifact> {
  const layout = isIndex(manifest) ? undefined : layoutOf(parseManifest(manifest));
  if (!layout) return (await import("./foreign-artifact.ts")).readForeignArtifact(repository, manifest, session);
  const configBytes = await readBlob(repository, layout.config, LIMITS.configBytes);
  const { config, codeId } = decodeConfig(configBytes, layout.shape === "image");
  const { adapters, ...index } = config;
  const contentIn =
    (layers: readonly Descriptor[], inventory: readonly FileEntry[]): Content =>
    async (visit) =>
      (await import("../bundle/unpack.ts")).unpack(repository, layers, inventory, visit);
  return {
    digest: manifest.descriptor.digest,
    format: layout.shape,
    repository,
    index,
    adapters,
    metadata: [manifest.bytes, configBytes],
    content: contentIn(layout.content, index.files),
    adapterContent: contentIn(layout.adapters, adapters),
    codeId,
  };
}

const loaded = new WeakMap<Content, Promise<Bundle>>();

/** The bundle with its files readable, for as long as the session lasts. Its layers are unpacked once. */
export async function readableBundle({ index, content, inPlace }: Artifact, session: Session): Promise<Bundle> {
  const bundle = inPlace?.() ?? loaded.get(content) ?? loadBundle(index, content, () => session.scratch());
  loaded.set(content, bundle);
  return { ...(await bundle), ...index };
}

/** skilloci installs one bundle for each reference, so it names what another tool would have fetched too. */
export function warnOfRequired({ index, requiredBundles }: Artifact, { context }: Session): void {
  if (!requiredBundles) return;
  context.warn(`${index.name} requires ${requiredBundles.join(", ")}, which it does not hold: add each one yourself`);
}

/** A signature names neither repository nor tag, so the signed name and version are checked against what was asked for. */
export function requireSame(
  what: "name" | "version",
  signed: string | undefined,
  expected: string | undefined,
  source: string,
  next: Pick<ErrorOptions, "hint" | "advice">,
): void {
  if (expected === undefined || signed === expected) return;
  throw new SkillociError(
    "digest-mismatch",
    `${source} should have the ${what} ${expected}, but its signed ${what} is ${signed ?? "missing"}`,
    next,
  );
}
