import { Client, type Transport, type VersionNegotiationMode } from "@modelcontextprotocol/client";
import * as v from "valibot";
import { version } from "../../package.json";
import type { Listing } from "../bundle/surface/lock.ts";

const MAX_PAGES = 1000;
const METHOD_NOT_FOUND = -32601;
const INVALID_PARAMS = -32602;

const pageSchema = v.looseObject({ nextCursor: v.nullish(v.string()) });

/** Connects, reads every list to its end, and disconnects. */
export async function listWithin(
  seconds: number,
  mode: VersionNegotiationMode,
  offered: readonly string[],
  transport: Transport,
): Promise<Listing> {
  const capabilities = Object.fromEntries(offered.map((name) => [name, {}]));
  const client = new Client({ name: "skilloci", version }, { capabilities, versionNegotiation: { mode } });
  // A request to sample or to elicit gets an error.
  if (offered.includes("roots")) client.setRequestHandler("roots/list", () => ({ roots: [] }));
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error(`No answer within ${seconds} s`)), seconds * 1000);
  });
  try {
    // The client's limit on each request must not come before ours on the whole.
    return await Promise.race([list(client, transport, seconds * 2000), late]);
  } finally {
    clearTimeout(timer);
    await client.close();
  }
}

async function list(client: Client, transport: Transport, timeout: number): Promise<Listing> {
  await client.connect(transport, { timeout });
  const instructions = client.getInstructions();
  return {
    tools: await listAll(client, "tools", timeout),
    resources: await listAll(client, "resources", timeout),
    prompts: await listAll(client, "prompts", timeout),
    instructions: instructions ? [{ name: "instructions", text: instructions }] : [],
  };
}

/** The client's own list methods drop the fields that they do not know, and those are hashed too. */
async function listAll(client: Client, kind: "tools" | "resources" | "prompts", timeout: number): Promise<unknown[]> {
  if (!client.getServerCapabilities()?.[kind]) return [];
  const idOf = (item: unknown): unknown => Reflect.get(Object(item), kind === "resources" ? "uri" : "name");
  const items: unknown[] = [];
  let cursor: string | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const request = { method: `${kind}/list`, params: cursor === undefined ? {} : { cursor } };
    const page = await client.request(request, pageSchema, { timeout }).catch((error: { code?: unknown }) => {
      // Some servers announce resources and offer only templates.
      if (error.code === METHOD_NOT_FOUND && pages === 0) return undefined;
      if (error.code === INVALID_PARAMS && cursor === "") return undefined;
      throw error;
    });
    const listed = [page?.[kind] ?? []].flat();
    // An empty cursor is valid. Older servers end a list with one, and given it back they refuse it or start again.
    if (cursor === "") {
      const known = new Set(items.map(idOf));
      if (listed.length > 0 ? listed.every((item) => known.has(idOf(item))) : !page?.nextCursor) return items;
    }
    items.push(...listed);
    cursor = page?.nextCursor ?? undefined;
    if (cursor === undefined) return items;
  }
  throw new Error(`Its list of ${kind} has more than ${MAX_PAGES} pages`);
}
