import type { SkillociError } from "../../errors.ts";
import { checkedManifest, isDigest } from "../read.ts";
import type { FetchedManifest } from "../target.ts";
import { ACCEPT_MANIFESTS } from "./blobs.ts";
import type { Client } from "./client.ts";
import { type HttpReply, hasErrorCode } from "./failures.ts";
import { listTags } from "./pages.ts";
import { backOff } from "./retry.ts";
import { isWebPage, webPage } from "./web-page.ts";

const UNSETTLED_RETRIES = 3;

/** Always a GET, hashed here: `Docker-Content-Digest` may be missing, and is only the server's word. */
export async function getManifest(
  client: Client,
  tagOrDigest: string,
): Promise<{ manifest: FetchedManifest; etag?: string } | undefined> {
  const reply = await client.call({
    method: "GET",
    url: client.url(`manifests/${tagOrDigest}`),
    headers: ACCEPT_MANIFESTS,
  });
  if (reply.status === 404) return undefined;
  if (reply.status === 403 && !isDigest(tagOrDigest) && (await isUnlisted(client, tagOrDigest))) return undefined;
  if (reply.status !== 200) throw client.refusal(reply);
  if (isWebPage(reply, reply.bytes)) throw webPage(reply);
  return { manifest: checkedManifest(tagOrDigest, reply.bytes, client.origin.host), etag: reply.header("etag") };
}

/** Returns the refusal, if there is one, for the caller to judge. */
export async function putManifest(
  client: Client,
  { descriptor, bytes }: FetchedManifest,
  tagOrDigest: string,
  conditions?: Readonly<Record<string, string>>,
): Promise<HttpReply | undefined> {
  for (let retry = 0; ; retry++) {
    const reply = await client.call({
      method: "PUT",
      url: client.url(`manifests/${tagOrDigest}`),
      headers: { "content-type": descriptor.mediaType, ...conditions },
      body: { content: bytes, size: bytes.length },
    });
    if (reply.status === 200 && isWebPage(reply, reply.bytes)) throw webPage(reply);
    if (reply.status < 300) return undefined;
    if (!saysBlobMissing(reply) || retry >= UNSETTLED_RETRIES) return reply;
    await backOff(retry, client.timing);
  }
}

/** ECR says 400 TAG_INVALID, Harbor 412 PRECONDITION, Quay 409 TAG_IMMUTABLE. */
export function saysImmutable(reply: HttpReply): boolean {
  return reply.status === 409 || reply.status === 412 || hasErrorCode(reply, "TAG_INVALID", "TAG_IMMUTABLE");
}

export function manifestRefusal(client: Client, reply: HttpReply, isReferrer: boolean): SkillociError {
  if (saysBlobMissing(reply))
    return client.refusal(reply, "The registry lost part of the upload. Run the command again.");
  if (![400, 405, 415, 422].includes(reply.status)) return client.refusal(reply);
  return client.refusal(
    reply,
    isReferrer
      ? "The registry may not accept Sigstore signatures. Ask whoever runs it to allow that artifact type."
      : "The registry may refuse custom artifact types. Push the bundle with --shape image; a copy keeps the shape that was pushed.",
  );
}

/** Artifactory answers 403 for a missing tag: https://github.com/sigstore/cosign/issues/2973 */
async function isUnlisted(client: Client, tag: string): Promise<boolean> {
  return listTags(client).then(
    (tags) => !tags.includes(tag),
    () => false,
  );
}

/** distribution 2.8.2 also says so for a moment while another client uploads the same blob. */
function saysBlobMissing(reply: HttpReply): boolean {
  return hasErrorCode(reply, "BLOB_UNKNOWN", "MANIFEST_BLOB_UNKNOWN", "DIGEST_INVALID");
}
