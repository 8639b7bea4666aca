import { setTimeout as sleep } from "node:timers/promises";
import { hasCode, SkillociError } from "../../errors.ts";
import { distinct, encodeIndex, INDEX_TYPE, isIndex, manifestFrom, parseIndex, referrersTag } from "../manifest.ts";
import type { Descriptor, FetchedManifest } from "../target.ts";
import { ACCEPT_MANIFESTS } from "./blobs.ts";
import type { Client, RegistryCall } from "./client.ts";
import { REDIRECTS } from "./connection.ts";
import { type HttpReply, hasErrorCode, refusal } from "./failures.ts";
import { getManifest, putManifest, saysImmutable } from "./manifests.ts";
import { pagesFrom } from "./pages.ts";
import { backOff, RETRIES } from "./retry.ts";

const NO_API = [400, 404, 405, 406, 501];
const SEE_OTHER = 303;
const LONGEST_PAUSE_MS = 2000;

/** The last queued write for each fallback tag, across all of this process's targets. */
const writers = new Map<string, Promise<void>>();

/** The API and the fallback tag together, since a registry that gained the API may not list what was tagged before. */
export async function listReferrers(client: Client, subject: string): Promise<Descriptor[]> {
  const [listed, tagged] = await Promise.all([fromApi(client, subject), listedInTag(client, subject)]);
  return distinct([...tagged, ...listed]);
}

/**
 * Makes sure that a pushed referrer can be found. `OCI-Subject` is not believed either way: ECR once sent it without
 * the API, and Quay has the API without it. https://github.com/sigstore/sigstore-js/pull/1187
 */
export async function announceReferrer(client: Client, subject: string, entry: Descriptor): Promise<void> {
  if ((await fromApi(client, subject)).some(({ digest }) => digest === entry.digest)) return;
  const key = client.url(subject).href;
  const write = (): Promise<void> => addToTag(client, subject, entry);
  const turn = (writers.get(key) ?? Promise.resolve()).then(write, write);
  writers.set(key, turn);
  try {
    await turn;
  } finally {
    if (writers.get(key) === turn) writers.delete(key);
  }
}

async function fromApi(client: Client, subject: string): Promise<Descriptor[]> {
  const call: RegistryCall = {
    method: "GET",
    url: client.url(`referrers/${subject}`),
    headers: { accept: INDEX_TYPE },
  };
  const first = await firstPage(client, call, subject);
  if (!first || NO_API.includes(first.status) || (first.status === 200 && !holdsIndex(first))) return [];
  const pages: (readonly Descriptor[])[] = [];
  for await (const { bytes } of pagesFrom(client, call, first)) pages.push(parseIndex(manifestFrom(bytes)).manifests);
  return pages.flat();
}

/**
 * Undefined where a redirect leads to no API. GHCR has none, and answers 303 with an address on its website, which a
 * firewall or a rate limit may refuse: https://github.com/artifacthub/hub/issues/4785
 */
async function firstPage(client: Client, call: RegistryCall, subject: string): Promise<HttpReply | undefined> {
  const follows: RegistryCall["follows"] = (status, to) => status !== SEE_OTHER && to.origin === client.origin.origin;
  const reply = await client.call({ ...call, follows });
  if (!REDIRECTS.includes(reply.status)) return reply;
  if (reply.status === SEE_OTHER) return undefined;
  // A registry that sends its manifests elsewhere too is only a front, and a failure behind it is its own.
  const url = client.url(`manifests/${subject}`);
  const manifest = await client.call({ method: "HEAD", url, headers: ACCEPT_MANIFESTS, follows });
  if (REDIRECTS.includes(manifest.status)) return client.call(call);
  const elsewhere = await client
    .open(call)
    .then((response) => client.read(response))
    .catch(() => undefined);
  return elsewhere?.status === 200 ? elsewhere : undefined;
}

/** The specification reads a tag that holds no valid index as an empty list. A failure to fetch it is still a failure. */
async function listedInTag(client: Client, subject: string): Promise<readonly Descriptor[]> {
  try {
    return entriesOf((await fromTag(client, subject))?.manifest);
  } catch (error) {
    if (hasCode(error, "bad-artifact")) return [];
    throw error;
  }
}

async function fromTag(client: Client, subject: string): ReturnType<typeof getManifest> {
  const found = await getManifest(client, referrersTag(subject));
  // GitLab can answer with the subject itself: https://github.com/oras-project/oras-go/issues/1396
  return found?.manifest.descriptor.digest === subject ? undefined : found;
}

/** Two writers can lose each other's entry without an error, so this reads its own back after a pause. */
async function addToTag(client: Client, subject: string, entry: Descriptor): Promise<void> {
  const tag = referrersTag(subject);
  let refused: HttpReply | undefined;
  for (let retry = 0; ; retry++) {
    const started = Date.now();
    const current = await fromTag(client, subject);
    if (current && !isIndex(current.manifest))
      throw unlisted(client, `its tag ${tag} holds something other than an index`);
    const entries = entriesOf(current?.manifest);
    if (entries.some(({ digest }) => digest === entry.digest)) return;
    // A 412 is usually a lost race, and is tried again.
    if (refused && (refused.status !== 412 || retry > RETRIES || hasErrorCode(refused, "PRECONDITION"))) {
      if (!saysImmutable(refused)) throw client.refusal(refused);
      throw refusal(
        refused,
        "Signatures are listed under sha256-* tags. Exempt those from the registry's rule on immutable tags.",
      );
    }
    if (retry > RETRIES) throw unlisted(client, `its tag ${tag} does not keep what is written`);
    const index = encodeIndex({ ...(current && parseIndex(current.manifest)), manifests: [...entries, entry] });
    refused = await putManifest(client, index, tag, current ? ifMatch(current.etag) : { "if-none-match": "*" });
    // Another client that read the tag before this write would overwrite it within about the time that ours took.
    await sleep(Math.min(Date.now() - started, LONGEST_PAUSE_MS));
    await backOff(retry, client.timing);
  }
}

function ifMatch(etag: string | undefined): Record<string, string> {
  return etag === undefined || etag.startsWith("W/") ? {} : { "if-match": etag };
}

function entriesOf(manifest: FetchedManifest | undefined): readonly Descriptor[] {
  return manifest && isIndex(manifest) ? parseIndex(manifest).manifests : [];
}

function holdsIndex({ bytes }: HttpReply): boolean {
  try {
    return isIndex(manifestFrom(bytes));
  } catch {
    return false;
  }
}

function unlisted(client: Client, reason: string): SkillociError {
  return new SkillociError("registry-error", `${client.origin.host} would not list the signature: ${reason}`, {
    hint: "Run the command again. If it fails the same way, ask whoever runs the registry to look at that tag.",
  });
}
