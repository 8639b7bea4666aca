import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { fromBufferPromise } from "yauzl";
import { LIMITS } from "../../bundle/limits.ts";
import { messageOf, SkillociError } from "../../errors.ts";
import type { Checkout } from "../../git/checkout.ts";
import { isFolderPath } from "../../git/locator.ts";
import { Connection } from "../../oci/registry/connection.ts";
import { TIMING, withRetries } from "../../oci/registry/retry.ts";
import type { Session } from "../../session.ts";
import type { PluginArchive } from "../../source/dialects/marketplace.ts";
import { sha256 } from "../../support/digest.ts";
import { compareText } from "../../support/json.ts";
import { applyPolicy } from "../../trust/policy/policy.ts";

const MAX_BYTES = 256 * 1024 * 1024;
const HINT = "Tell the marketplace's author.";
const PLUGIN_FOLDER = /^(\.[\w-]+|skills|commands|agents|hooks)\/$/;

/** The files of a plugin that a marketplace gives as a zip, in place of those of the marketplace's commit. */
export async function archiveCheckout(
  session: Session,
  marketplace: Checkout,
  { url, hash }: PluginArchive,
): Promise<Checkout> {
  const place = url.origin + url.pathname;
  applyPolicy(await session.policy(), { repository: `git+${place}`, unsigned: true });
  const bytes = await download(url, session);
  if (hash && sha256(bytes) !== hash)
    throw new SkillociError("digest-mismatch", `${place} does not have the hash that its marketplace gives`, {
      hint: HINT,
    });
  const files = await unzip(bytes).catch((cause: unknown) => {
    throw new SkillociError("invalid-input", `${place} cannot be unpacked: ${messageOf(cause)}`, { hint: HINT, cause });
  });
  // A zip often holds the plugin in one folder.
  const top = /^[^/]+\//.exec([...files.keys()][0] ?? "")?.[0] ?? "";
  const prefix = !PLUGIN_FOLDER.test(top) && [...files.keys()].every((path) => path.startsWith(top)) ? top : "";
  const folder = realpathSync(session.scratch());
  const entries = Array.from(files, ([name, { mode, content }]) => {
    const path = name.slice(prefix.length);
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content, { flag: "wx" });
    return { path, mode, hash: sha256(content) };
  });
  return { ...marketplace, folder, entries: entries.sort((a, b) => compareText(a.path, b.path)) };
}

function download(url: URL, { context }: Session): Promise<Buffer> {
  const place = url.origin + url.pathname;
  if (context.offline)
    throw new SkillociError("offline", `${place} has to be downloaded`, { hint: "Leave out --offline." });
  const connection = new Connection(context, undefined, TIMING);
  return withRetries(TIMING, async () => {
    const response = await connection.send({ method: "GET", url, headers: {} });
    if (response.status !== 200) {
      await response.discard();
      throw new SkillociError("network", `${place} answered ${response.status}`, { hint: HINT });
    }
    const pieces: Buffer[] = [];
    let size = 0;
    for await (const piece of response.body) {
      size += piece.length;
      if (size > MAX_BYTES)
        throw new SkillociError("limit-exceeded", `${place} is larger than 256 MiB`, { hint: HINT });
      pieces.push(piece);
    }
    return Buffer.concat(pieces);
  }).finally(() => connection.close());
}

/** With git's modes. As in a checkout, a link is a file that holds its target. */
async function unzip(bytes: Buffer): Promise<Map<string, { mode: string; content: Buffer }>> {
  const zip = await fromBufferPromise(bytes);
  const files = new Map<string, { mode: string; content: Buffer }>();
  let size = 0;
  for await (const entry of zip.eachEntry()) {
    const { fileName: path, uncompressedSize, externalFileAttributes } = entry;
    if (/\/$|^__MACOSX\/|(^|\/)\.git\//i.test(path)) continue;
    size += uncompressedSize;
    if (size > MAX_BYTES || files.size >= LIMITS.files)
      throw new Error("it holds more than 256 MiB, or too many files");
    if (!isFolderPath(path)) throw new Error(`${path} is no path inside it`);
    const bits = externalFileAttributes >>> 16;
    const mode = (bits & 0o170000) === 0o120000 ? "120000" : bits & 0o100 ? "100755" : "100644";
    files.set(path, { mode, content: await buffer(await zip.openReadStreamPromise(entry)) });
  }
  return files;
}
