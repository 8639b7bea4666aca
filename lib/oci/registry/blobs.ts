import { isManifestType, MANIFEST_TYPES } from "../manifest.ts";
import { chunksOf, verified } from "../read.ts";
import type { BlobContent, Descriptor } from "../target.ts";
import type { Client, RegistryCall } from "./client.ts";
import { nextUrl } from "./connection.ts";
import { cutShort, type HttpReply } from "./failures.ts";
import { Transient, waitOrThrow, withRetries } from "./retry.ts";
import { unlessWebPage } from "./web-page.ts";

/** Without every type named, distribution answers 404 for a manifest that it has. */
export const ACCEPT_MANIFESTS = { accept: MANIFEST_TYPES.join(", ") };

const MISSING = "It was deleted, or only part of the bundle was copied there. Push or copy the bundle again.";
const NO_REPOSITORY =
  "Check the name. Some registries, such as ECR and Harbor, need the repository or project to be created first.";

export async function exists(client: Client, descriptor: Descriptor): Promise<boolean> {
  const reply = await head(client, descriptor);
  if (reply.status !== 200 && reply.status !== 404) throw client.refusal(reply);
  return holds(reply);
}

/** A reply to HEAD has no body to tell a proxy's page by. */
function holds({ status, header }: HttpReply): boolean {
  return status === 200 && !header("content-type")?.startsWith("text/html");
}

/** After a break it carries on from the last byte, whether or not the server honours `Range`. */
export async function* download(client: Client, descriptor: Descriptor): AsyncGenerator<Buffer> {
  const call = locate(client, descriptor, "GET");
  let delivered = 0;
  for (let retry = 0; ; retry++) {
    const before = delivered;
    try {
      const range = delivered > 0 ? { range: `bytes=${delivered}-` } : undefined;
      const response = await client.open({ ...call, headers: { ...call.headers, ...range } });
      if (response.status !== 200 && response.status !== 206)
        throw client.refusal(await client.read(response), MISSING);
      let position = response.status === 206 ? delivered : 0;
      for await (const chunk of response.status === 200 ? unlessWebPage(response, descriptor) : response.body) {
        const fresh = chunk.subarray(Math.max(delivered - position, 0));
        position += chunk.length;
        delivered += fresh.length;
        yield fresh;
      }
      if (delivered < descriptor.size && !response.header("content-length")) throw cutShort(response);
      return;
    } catch (error) {
      if (error instanceof Transient && delivered > 0 && delivered === descriptor.size) return;
      if (delivered - before > descriptor.size / 100) retry = 0;
      await waitOrThrow(error, retry, client.timing);
    }
  }
}

/** HEAD, POST, then one PUT: chunks fail on several registries. After a failed PUT it starts again from HEAD. */
export function upload(
  client: Client,
  descriptor: Descriptor,
  content: BlobContent,
  mountFrom?: string,
): Promise<void> {
  const { digest, size } = descriptor;
  return withRetries(client.timing, async () => {
    // A denied HEAD has no body. The POST that follows gives the registry's reason.
    if (holds(await head(client, descriptor))) return;
    const session = (mountFrom && (await mount(client, digest, mountFrom))) || (await start(client));
    if (session.status === 201) return;
    const url = nextUrl(session.header("location") ?? "", session.url);
    // Appended as text: searchParams would encode the other parameters again, and spoil a signed URL.
    url.search += `${url.search ? "&" : ""}digest=${encodeURIComponent(digest)}`;
    const body = { size, content: () => verified(descriptor, chunksOf(content), "the source") };
    const headers = { "content-type": "application/octet-stream" };
    const reply = await client.read(await client.open({ method: "PUT", url, headers, body }));
    if (reply.status === 201 || reply.status === 204) return;
    const failure = client.refusal(reply, "Check the registry's size limits and quota.");
    throw reply.status === 404 ? new Transient(failure, { retries: 2 }) : failure;
  });
}

async function start(client: Client): Promise<HttpReply> {
  const reply = await client.call({ method: "POST", url: client.url("blobs/uploads/") });
  if (reply.status === 202 && reply.header("location")) return reply;
  throw client.refusal(reply, NO_REPOSITORY);
}

/** Only an optimisation: https://github.com/google/go-containerregistry/issues/1404 */
async function mount(client: Client, digest: string, from: string): Promise<HttpReply | undefined> {
  const url = client.url(`blobs/uploads/?${new URLSearchParams({ mount: digest, from })}`);
  try {
    const reply = await client.read(await client.open({ method: "POST", url, scopes: [`repository:${from}:pull`] }));
    return reply.status === 201 || (reply.status === 202 && reply.header("location")) ? reply : undefined;
  } catch {
    return undefined;
  }
}

function head(client: Client, descriptor: Descriptor): Promise<HttpReply> {
  return client.call(locate(client, descriptor, "HEAD"));
}

function locate(client: Client, descriptor: Descriptor, method: "GET" | "HEAD"): RegistryCall {
  return isManifestType(descriptor)
    ? { method, url: client.url(`manifests/${descriptor.digest}`), headers: ACCEPT_MANIFESTS }
    : { method, url: client.url(`blobs/${descriptor.digest}`) };
}
