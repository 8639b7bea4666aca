import { SkillociError } from "../errors.ts";
import { DIGEST_PATTERN, hexOf } from "../support/digest.ts";
import { compareText } from "../support/json.ts";
import { parseJson } from "../support/validate.ts";
import {
  encodeIndex,
  type ImageIndex,
  indexSchema,
  isManifestType,
  MAX_MANIFEST_BYTES,
  referralOf,
} from "./manifest.ts";
import {
  absent,
  checkedManifest,
  chunksOf,
  collect,
  isDigest,
  isIntact,
  readManifest,
  requireSha256,
  verified,
} from "./read.ts";
import { TAG_PATTERN } from "./reference.ts";
import type { BlobContent, Descriptor, FetchedManifest, Resolved, Target } from "./target.ts";

/** Where a layout's files are kept: a folder or a tar file. Paths use `/`. */
export interface LayoutFiles {
  has(path: string): Promise<boolean>;
  read(path: string): AsyncIterable<Buffer>;
  /** Stores nothing unless the chunks end without an error. */
  write(path: string, chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<void>;
  /** Keeps other processes from changing the index meanwhile. */
  exclusively?(change: () => Promise<void>): Promise<void>;
  close?(keepChanges: boolean): Promise<void>;
}

export const INDEX_FILE = "index.json";
const MARKER_FILE = "oci-layout";
const MAX_INDEX_BYTES = 64 * 1024 * 1024;
const TAG_ANNOTATION = "org.opencontainers.image.ref.name";

/** https://github.com/opencontainers/image-spec/blob/main/image-layout.md */
export class Layout implements Target {
  readonly name: string;
  readonly #files: LayoutFiles;
  readonly #writable: boolean;
  #lastChange: Promise<unknown> = Promise.resolve();
  #keepChanges = true;

  constructor(name: string, files: LayoutFiles, writable: boolean) {
    this.name = name;
    this.#files = files;
    this.#writable = writable;
  }

  async resolve(tagOrDigest: string): Promise<FetchedManifest | undefined> {
    const { manifests } = await this.#index();
    const digest = isDigest(tagOrDigest)
      ? tagOrDigest
      : manifests.findLast((entry) => tagOf(entry) === tagOrDigest)?.digest;
    return digest === undefined ? undefined : this.#manifest(digest);
  }

  async *fetch(descriptor: Descriptor): AsyncGenerator<Buffer> {
    if (!(await this.exists(descriptor))) throw absent(descriptor.digest, this.name);
    yield* verified(descriptor, this.#files.read(pathOf(descriptor.digest)), this.name);
  }

  exists({ digest }: Descriptor): Promise<boolean> {
    return this.#files.has(pathOf(digest));
  }

  async push(descriptor: Descriptor, content: BlobContent): Promise<void> {
    try {
      // Refuses a folder or file that is something else, before the first write.
      await this.#index();
      if (!isManifestType(descriptor)) return await this.#store(descriptor, content);
      const manifest = await readManifest(descriptor, content);
      const entry = referralOf(manifest)?.entry ?? bare(descriptor);
      await this.#store(descriptor, manifest.bytes);
      await this.#change((entries) => (entries.some(sameDigest(entry)) ? entries : [...entries, entry]));
    } catch (error) {
      this.discard();
      throw error;
    }
  }

  async tag({ descriptor, bytes }: FetchedManifest, tag: string): Promise<void> {
    await this.push(descriptor, bytes);
    const tagged = { ...bare(descriptor), annotations: { [TAG_ANNOTATION]: tag } };
    await this.#change((entries) => {
      // A manifest that loses its tag stays listed, because lockfiles may still name its digest.
      const moved = entries.map((entry) => (tagOf(entry) === tag ? bare(entry) : entry));
      return [...moved.filter((entry) => tagOf(entry) !== undefined || entry.digest !== tagged.digest), tagged];
    });
  }

  async tags(): Promise<string[]> {
    const names = (await this.#index()).manifests.flatMap((entry) => tagOf(entry) ?? []);
    return [...new Set(names)].filter((name) => TAG_PATTERN.test(name));
  }

  async referrers(digest: string): Promise<Descriptor[]> {
    const referrals = (await this.#listed()).map(({ manifest }) => referralOf(manifest));
    return referrals.flatMap((referral) => (referral?.subject === digest ? [referral.entry] : []));
  }

  async roots(): Promise<Resolved[]> {
    return (await this.#listed()).filter(({ manifest, tag }) => !referralOf(manifest) && !tag?.startsWith("sha256-"));
  }

  discard(): void {
    this.#keepChanges = false;
  }

  async close(): Promise<void> {
    await this.#files.close?.(this.#keepChanges);
  }

  async #listed(): Promise<Resolved[]> {
    const entries = (await this.#index()).manifests.filter(
      (entry) => isManifestType(entry) && DIGEST_PATTERN.test(entry.digest),
    );
    const listed: Resolved[] = [];
    for (const [digest, entry] of new Map(entries.map((entry) => [entry.digest, entry]))) {
      const manifest = await this.#manifest(digest);
      if (manifest) listed.push({ manifest, tag: tagOf(entry) });
    }
    return listed;
  }

  async #manifest(digest: string): Promise<FetchedManifest | undefined> {
    if (!(await this.#files.has(pathOf(digest)))) return undefined;
    const bytes = await collect(this.#files.read(pathOf(digest)), MAX_MANIFEST_BYTES, digest);
    return checkedManifest(digest, bytes, this.name);
  }

  async #store(descriptor: Descriptor, content: BlobContent): Promise<void> {
    if (await isIntact(this.fetch(descriptor))) return;
    await this.#files.write(pathOf(descriptor.digest), verified(descriptor, chunksOf(content), "the source"));
  }

  async #index(): Promise<ImageIndex> {
    const what = `${INDEX_FILE} in ${this.name}`;
    const hint = "Check the path. To make one, use `skilloci copy` or `skilloci push` with a new path.";
    if (await this.#files.has(INDEX_FILE)) {
      return parseJson(indexSchema, await collect(this.#files.read(INDEX_FILE), MAX_INDEX_BYTES, what), { what, hint });
    }
    if (this.#writable) return { manifests: [] };
    throw new SkillociError("registry-not-found", `There is no OCI layout at ${this.name}`, { hint });
  }

  #change(edit: (entries: readonly Descriptor[]) => readonly Descriptor[]): Promise<void> {
    const rewrite = async (): Promise<void> => {
      const index = await this.#index();
      const { bytes } = encodeIndex({ ...index, manifests: edit(index.manifests).toSorted(byDigestAndTag) });
      if (!(await this.#files.has(MARKER_FILE))) {
        await this.#files.write(MARKER_FILE, [Buffer.from('{"imageLayoutVersion":"1.0.0"}')]);
      }
      if (!bytes.equals(encodeIndex(index).bytes)) await this.#files.write(INDEX_FILE, [bytes]);
    };
    const change = this.#lastChange.then(() => this.#files.exclusively?.(rewrite) ?? rewrite());
    this.#lastChange = change.catch(() => {});
    return change;
  }
}

function pathOf(digest: string): string {
  requireSha256(digest);
  return `blobs/sha256/${hexOf(digest)}`;
}

function tagOf(entry: Descriptor): string | undefined {
  return entry.annotations?.[TAG_ANNOTATION];
}

function bare({ mediaType, digest, size }: Descriptor): Descriptor {
  return { mediaType, digest, size };
}

function sameDigest({ digest }: Descriptor): (entry: Descriptor) => boolean {
  return (entry) => entry.digest === digest;
}

function byDigestAndTag(a: Descriptor, b: Descriptor): number {
  return compareText(a.digest, b.digest) || compareText(tagOf(a) ?? "", tagOf(b) ?? "");
}
