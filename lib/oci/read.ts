import { createHash } from "node:crypto";
import { SkillociError } from "../errors.ts";
import { DIGEST_PATTERN, digestOf } from "../support/digest.ts";
import { MAX_MANIFEST_BYTES, manifestFrom } from "./manifest.ts";
import type { BlobContent, Descriptor, FetchedManifest, Target } from "./target.ts";

export async function readBlob(
  source: Pick<Target, "fetch">,
  descriptor: Descriptor,
  maxBytes: number,
): Promise<Buffer> {
  if (descriptor.size > maxBytes) throw tooLarge(descriptor.digest, maxBytes);
  return collect(source.fetch(descriptor), maxBytes, descriptor.digest);
}

/** A manifest's content as it is pushed, checked against its descriptor. */
export async function readManifest(descriptor: Descriptor, content: BlobContent): Promise<FetchedManifest> {
  const source = { fetch: () => verified(descriptor, chunksOf(content), "the source") };
  return { descriptor, bytes: await readBlob(source, descriptor, MAX_MANIFEST_BYTES) };
}

/** What was served for a tag, or for a digest, which it then has to match. */
export function checkedManifest(tagOrDigest: string, bytes: Buffer, place: string): FetchedManifest {
  if (isDigest(tagOrDigest) && digestOf(bytes) !== tagOrDigest) throw mismatch(tagOrDigest, place);
  return manifestFrom(bytes);
}

export function requireSha256(digest: string): void {
  if (DIGEST_PATTERN.test(digest)) return;
  throw new SkillociError("bad-artifact", `"${digest}" is not a SHA-256 digest`, {
    hint: "skilloci reads no other kind. Ask whoever pushed it to use SHA-256.",
  });
}

export function isDigest(tagOrDigest: string): boolean {
  return tagOrDigest.includes(":");
}

/** Checks the digest before handing over the last chunk, so that no reader ever holds the whole of a wrong blob. */
export async function* verified(
  { digest, size }: Descriptor,
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  place: string,
): AsyncGenerator<Buffer> {
  const hash = createHash("sha256");
  let seen = 0;
  let last: Buffer | undefined;
  for await (const chunk of chunks) {
    if (chunk.byteLength === 0) continue;
    seen += chunk.byteLength;
    if (seen > size) throw mismatch(digest, place);
    hash.update(chunk);
    const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
    if (seen < size) yield bytes;
    else last = bytes;
  }
  if (seen !== size || `sha256:${hash.digest("hex")}` !== digest) throw mismatch(digest, place);
  if (last) yield last;
}

/** Reads a verified stream to its end, and keeps none of it. */
export async function isIntact(chunks: AsyncIterable<Buffer>): Promise<boolean> {
  try {
    for await (const _ of chunks);
    return true;
  } catch {
    return false;
  }
}

export function chunksOf(content: BlobContent): AsyncIterable<Uint8Array> | Iterable<Uint8Array> {
  return typeof content === "function" ? content() : [content];
}

export async function collect(chunks: AsyncIterable<Buffer>, maxBytes: number, what: string): Promise<Buffer> {
  const parts: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > maxBytes) throw tooLarge(what, maxBytes);
    parts.push(chunk);
  }
  return Buffer.concat(parts, size);
}

export function absent(digest: string, place: string): SkillociError {
  return new SkillociError("registry-not-found", `${place} does not hold ${digest}`, {
    hint: "It was deleted, or only part of the bundle was copied there. Push or copy the bundle again.",
  });
}

function mismatch(digest: string, place: string): SkillociError {
  return new SkillociError("digest-mismatch", `The bytes from ${place} do not match the digest ${digest}`, {
    hint: "They were changed or damaged there, or on the way. Tell whoever runs it, or use another copy.",
  });
}

function tooLarge(what: string, maxBytes: number): SkillociError {
  return new SkillociError("limit-exceeded", `${what} is larger than the limit of ${maxBytes} bytes`, {
    hint: "Check that the reference is the one you meant. A bundle this large has to be split by its publisher.",
  });
}
