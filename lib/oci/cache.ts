import { randomUUID } from "node:crypto";
import {
  closeSync,
  createReadStream,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeSync,
} from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import type { Context } from "../context.ts";
import { digestOf, sha256 } from "../support/digest.ts";
import { listIfPresent, removeTree, writeReplaceable } from "../support/files.ts";
import { entrySchema, manifestFrom } from "./manifest.ts";
import { isDigest, isIntact, verified } from "./read.ts";
import { localPathOf } from "./reference.ts";
import type { BlobContent, Descriptor, FetchedManifest, Target } from "./target.ts";

const CACHE_FOLDERS = ["blobs", "manifests", "answers"] as const;
const READ_WHOLE_BYTES = 4 * 1024 * 1024;

/** Reads through the download cache. A layout or an archive is on this disk already, and is returned as it is. */
export function withCache(target: Target, context: Context): Target {
  return localPathOf(target.name) ? target : new Cached(target, context);
}

export function cacheUsage(context: Context): { files: number; bytes: number } {
  const sizes = CACHE_FOLDERS.map((kind) => folderOf(context, kind)).flatMap((folder) =>
    listIfPresent(folder).map((name) => statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0),
  );
  return { files: sizes.length, bytes: sizes.reduce((sum, size) => sum + size, 0) };
}

/** Removes only our own folders, since SKILLOCI_CACHE may name one that holds other things. */
export function clearCache(context: Context): void {
  for (const kind of CACHE_FOLDERS) removeTree(folderOf(context, kind));
}

/** Entries appear by rename and are hashed on every read, so processes share the cache without a lock. */
class Cached implements Target {
  readonly name: string;
  readonly #origin: Target;
  readonly #context: Context;
  readonly #listings = new Map<string, Promise<Descriptor[]>>();

  constructor(origin: Target, context: Context) {
    this.name = origin.name;
    this.#origin = origin;
    this.#context = context;
  }

  async resolve(tagOrDigest: string): Promise<FetchedManifest | undefined> {
    const digest = isDigest(tagOrDigest) ? tagOrDigest : this.#recall(`tag ${tagOrDigest}`, v.nullable(v.string()));
    if (digest === null) return undefined;
    const bytes = digest === undefined ? undefined : readIntact(this.#pathOf("manifests", digest), digest);
    if (bytes) return manifestFrom(bytes);
    const manifest = await this.#origin.resolve(tagOrDigest);
    if (manifest)
      attempt(() => writeReplaceable(this.#pathOf("manifests", manifest.descriptor.digest), manifest.bytes));
    if (!isDigest(tagOrDigest)) this.#remember(`tag ${tagOrDigest}`, manifest?.descriptor.digest ?? null);
    return manifest;
  }

  async *fetch(descriptor: Descriptor): AsyncGenerator<Buffer> {
    const path = this.#pathOf("blobs", descriptor.digest);
    if (attempt(() => statSync(path, { throwIfNoEntry: false }))?.size === descriptor.size) {
      const bytes = descriptor.size <= READ_WHOLE_BYTES ? readIntact(path, descriptor.digest) : undefined;
      if (bytes) return yield bytes;
      // A large entry is read twice, so that it is known to be good before its first byte is used.
      const stream = (): AsyncIterable<Buffer> =>
        verified(descriptor, createReadStream(path, { highWaterMark: 1024 * 1024 }), "the cache");
      if (await isIntact(stream())) return yield* stream();
    }
    yield* keeping(this.#origin.fetch(descriptor), path);
  }

  async tags(): Promise<string[]> {
    return this.#recall("tags", v.array(v.string())) ?? this.#remember("tags", await this.#origin.tags());
  }

  /** Asked once, since the search for signatures and the one for notices both need it. */
  referrers(digest: string): Promise<Descriptor[]> {
    const listing = this.#listings.get(digest) ?? this.#listReferrers(digest);
    this.#listings.set(digest, listing);
    return listing;
  }

  async #listReferrers(digest: string): Promise<Descriptor[]> {
    const question = `referrers ${digest}`;
    return (
      this.#recall(question, v.array(entrySchema)) ?? this.#remember(question, await this.#origin.referrers(digest))
    );
  }

  exists(descriptor: Descriptor): Promise<boolean> {
    return this.#origin.exists(descriptor);
  }

  push(descriptor: Descriptor, content: BlobContent, from?: string): Promise<void> {
    return this.#origin.push(descriptor, content, from).finally(() => this.#listings.clear());
  }

  tag(manifest: FetchedManifest, tag: string): Promise<void> {
    return this.#origin.tag(manifest, tag);
  }

  close(): Promise<void> {
    return this.#origin.close();
  }

  /** Answers that can change are used only offline. */
  #recall<Answer>(question: string, schema: v.GenericSchema<unknown, Answer>): Answer | undefined {
    if (!this.#context.offline) return undefined;
    return attempt(() => v.parse(schema, JSON.parse(readFileSync(this.#answerPath(question), "utf8"))));
  }

  #remember<Answer>(question: string, answer: Answer): Answer {
    attempt(() => writeReplaceable(this.#answerPath(question), JSON.stringify(answer)));
    return answer;
  }

  #answerPath(question: string): string {
    return this.#pathOf("answers", `sha256:${sha256(`${this.name} ${question}`)}`);
  }

  #pathOf(kind: (typeof CACHE_FOLDERS)[number], digest: string): string {
    return join(folderOf(this.#context, kind), digest.replace(/\W/g, "-"));
  }
}

function folderOf(context: Context, kind: string): string {
  return join(context.dirs.cache, "oci-v1", kind);
}

function readIntact(path: string, digest: string): Buffer | undefined {
  const bytes = attempt(() => readFileSync(path));
  return bytes && digestOf(bytes) === digest ? bytes : undefined;
}

/** Passes a download on while writing it to the cache, where it appears only if it ends well. */
async function* keeping(chunks: AsyncIterable<Buffer>, path: string): AsyncGenerator<Buffer> {
  const staged = `${path}.${randomUUID()}.tmp`;
  attempt(() => mkdirSync(dirname(path), { recursive: true, mode: 0o700 }));
  const descriptor = attempt(() => openSync(staged, "wx"));
  if (descriptor === undefined) return yield* chunks;
  let [whole, ended] = [true, false];
  try {
    for await (const chunk of chunks) {
      whole &&= attempt(() => writeSync(descriptor, chunk)) === chunk.length;
      yield chunk;
    }
    ended = true;
  } finally {
    attempt(() => closeSync(descriptor));
    if (whole && ended) attempt(() => renameSync(staged, path));
    attempt(() => rmSync(staged, { force: true }));
  }
}

/** The cache only saves time, so no fault in it may fail a read. */
function attempt<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
