export interface Descriptor {
  readonly mediaType: string;
  readonly digest: string;
  readonly size: number;
  readonly artifactType?: string;
  readonly annotations?: Readonly<Record<string, string>>;
}

/** Bytes, or a way to read them again for a retry. */
export type BlobContent = Uint8Array | (() => AsyncIterable<Uint8Array>);

export interface FetchedManifest {
  readonly descriptor: Descriptor;
  readonly bytes: Buffer;
}

export interface Resolved {
  readonly manifest: FetchedManifest;
  readonly tag?: string;
}

/** One repository: in a registry, an OCI layout, an OCI archive or the cache. */
export interface Target {
  /** As the user would write it, without a tag. */
  readonly name: string;
  /** The manifest or index under a tag or digest; undefined when there is none. */
  resolve(tagOrDigest: string): Promise<FetchedManifest | undefined>;
  /** Stops at the descriptor's size, and throws `digest-mismatch` before it ends if the bytes are wrong. */
  fetch(descriptor: Descriptor): AsyncIterable<Buffer>;
  exists(descriptor: Descriptor): Promise<boolean>;
  /**
   * Stores a blob or a manifest by digest; a blob that is there already is not read. A manifest with a subject becomes
   * its referrer. `from` names a repository that holds the blob, so that a registry can mount it.
   */
  push(descriptor: Descriptor, content: BlobContent, from?: string): Promise<void>;
  tag(manifest: FetchedManifest, tag: string): Promise<void>;
  tags(): Promise<string[]>;
  /** Manifests that may refer to a digest. Only hints: read each one. Throws when it cannot tell. */
  referrers(digest: string): Promise<Descriptor[]>;
  /** Finishes an archive and frees connections. */
  close(): Promise<void>;
  /** Makes `close` drop what was pushed, where that can be done. */
  discard?(): void;
  /** The manifests that refer to no other, where they can be listed. */
  roots?(): Promise<Resolved[]>;
}
