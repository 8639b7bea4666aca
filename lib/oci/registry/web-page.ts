import { SkillociError } from "../../errors.ts";
import { digestOf } from "../../support/digest.ts";
import type { Descriptor } from "../target.ts";
import type { Response } from "./connection.ts";

const GZIP_MAGIC = 0x1f;
const MAX_PAGE_BYTES = 8 * 1024 * 1024;

/** A proxy or a sign-in portal answers any request with 200 and a page. Some registries label JSON and blobs as text. */
export function isWebPage({ header }: Pick<Response, "header">, start: Buffer): boolean {
  const [first] = start.toString("utf8", 0, 1024).trimStart();
  if (first === undefined || first === "{" || start[0] === GZIP_MAGIC) return false;
  return first === "<" || (header("content-type")?.startsWith("text/") ?? false);
}

/** A blob may really be HTML, so a reply that looks like a web page is held back until its digest is checked. */
export async function* unlessWebPage(response: Response, { digest, size }: Descriptor): AsyncGenerator<Buffer> {
  let suspect: boolean | undefined;
  const held: Buffer[] = [];
  let heldBytes = 0;
  for await (const chunk of response.body) {
    suspect ??= isWebPage(response, chunk);
    if (!suspect) {
      yield chunk;
      continue;
    }
    held.push(chunk);
    heldBytes += chunk.length;
    if (heldBytes > size) break;
    if (heldBytes > MAX_PAGE_BYTES) {
      suspect = false;
      yield* held;
    }
  }
  if (!suspect) return;
  const bytes = Buffer.concat(held);
  if (digestOf(bytes) !== digest) throw webPage(response);
  yield bytes;
}

export function webPage({ method, url }: Pick<Response, "method" | "url">): SkillociError {
  return new SkillociError("registry-error", `${url.host} answered ${method} ${url.pathname} with a web page`, {
    hint: "Check that the host is an OCI registry, and that no sign-in page or proxy stands in the way.",
  });
}
