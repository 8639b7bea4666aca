import * as v from "valibot";
import { SkillociError } from "../../errors.ts";
import { parseJson } from "../../support/validate.ts";
import { SEGMENT_PATTERN, TAG_PATTERN } from "../reference.ts";
import type { Client, RegistryCall } from "./client.ts";
import { nextUrl } from "./connection.ts";
import type { HttpReply } from "./failures.ts";

const MAX_PAGES = 1000;
/** ECR refuses larger pages: https://github.com/google/go-containerregistry/issues/1091 */
const LISTS = { tags: { endpoint: "tags/list", size: 1000 }, repositories: { endpoint: "_catalog", size: 100 } };
const MAX_PAGE_BYTES = 32 * 1024 * 1024;
const BROKEN = "Check that the host is an OCI registry. If it is, tell whoever runs it.";

const names = v.nullish(v.array(v.string()), []);
const pageSchema = v.object({ tags: names, repositories: names });

/** Empty for a repository that does not exist. */
export async function listTags(client: Client): Promise<string[]> {
  const first = await client.call(pageCall(client, "tags"));
  if (first.status === 404) return [];
  return (await namesFrom(client, "tags", first)).filter((tag) => TAG_PATTERN.test(tag));
}

/** Of a client for a bare host. https://distribution.github.io/distribution/spec/api/#catalog */
export async function listPaths(client: Client): Promise<string[] | undefined> {
  const first = await client.call(pageCall(client, "repositories"));
  if (first.status !== 200) return undefined;
  const paths = await namesFrom(client, "repositories", first);
  return paths.filter((path) => path.split("/").every((segment) => SEGMENT_PATTERN.test(segment)));
}

function pageCall(client: Client, list: keyof typeof LISTS, last?: string): RegistryCall {
  const { endpoint, size } = LISTS[list];
  const after = last === undefined ? "" : `&last=${encodeURIComponent(last)}`;
  return { method: "GET", url: client.url(`${endpoint}?n=${size}${after}`), maxBytes: MAX_PAGE_BYTES };
}

async function namesFrom(client: Client, list: keyof typeof LISTS, first: HttpReply): Promise<string[]> {
  const found = new Set<string>();
  // `Link` is optional. From a registry that sends none, a full page is followed by naming its last entry.
  let following: URL | undefined;
  for await (const { bytes, url } of pagesFrom(client, pageCall(client, list), first, () => following)) {
    const what = `The list of ${list} from ${url.host}`;
    const page = parseJson(pageSchema, bytes, { what, code: "registry-error", hint: BROKEN })[list];
    const known = found.size;
    for (const name of page) found.add(name);
    const hasMore = !linkOf(first) && page.length === LISTS[list].size && found.size > known;
    following = hasMore ? pageCall(client, list, page.at(-1)).url : undefined;
  }
  return [...found];
}

/** Follows each `Link` as given, since cursors may be opaque. */
export async function* pagesFrom(
  client: Client,
  call: RegistryCall,
  first: HttpReply,
  withoutLink?: () => URL | undefined,
): AsyncGenerator<HttpReply> {
  const seen = new Set([call.url.href]);
  for (let reply = first; ; ) {
    if (reply.status !== 200) throw client.refusal(reply);
    yield reply;
    const url = linkOf(reply) ?? withoutLink?.();
    if (!url) return;
    if (seen.has(url.href) || seen.size >= MAX_PAGES) {
      throw new SkillociError("registry-error", `The list at ${call.url.host}${call.url.pathname} does not end`, {
        hint: BROKEN,
      });
    }
    seen.add(url.href);
    reply = await client.call({ ...call, url });
  }
}

function linkOf(reply: HttpReply): URL | undefined {
  const link = /<([^>]*)>[^<]*?\brel="?next\b/i.exec(reply.header("link") ?? "")?.[1];
  return link === undefined ? undefined : nextUrl(link, reply.url);
}
