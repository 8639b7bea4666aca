import { buffer } from "node:stream/consumers";
import { inventorySchema } from "../bundle/config-schema.ts";
import { type Content, contentOf, inventoryOf } from "../bundle/content.ts";
import type { Bundle, FileEntry } from "../bundle/model.ts";
import { filesUnder, findFile } from "../bundle/paths.ts";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { ADAPTER_VERSION, type Adapter, adapterFolder, readAdapterIndex } from "../harness/adapter/format.ts";
import { BUILT_IN_PROFILES } from "../harness/catalog.ts";
import type { Profile } from "../harness/profile.ts";
import { warningOfDeadReferences } from "../harness/texts/earlier.ts";
import { type Artifact, readableBundle } from "../resolve/artifact.ts";
import type { Session } from "../session.ts";
import { blobRecords, type Records, readRecord, readStoredBlob, recordPath } from "../store/records.ts";

export interface Adapted {
  readonly harnesses: readonly { readonly profile: Profile; readonly adapter: Adapter }[];
  /** The adapters' files, which the launcher reads from the store. */
  readonly records: Records;
  /** The bundle's files, for installing them beside these adapters. */
  readonly content: Content;
}

type Blobs = Map<string, Buffer>;

/** The files of one adapter. */
interface Inventory {
  readonly version: number;
  readonly files: readonly FileEntry[];
  /** Where the store keeps the list, for an adapter that was generated here. */
  readonly record?: string;
}

/**
 * The signed adapter of each harness. For one that the artifact does not know, it is generated once and kept.
 * One that an earlier skilloci generated stays for as long as an install uses it.
 */
export async function loadAdapters(
  session: Session,
  artifact: Artifact,
  profiles: readonly Profile[],
  isInUse: (record: string) => boolean = () => false,
): Promise<Adapted> {
  const { context } = session;
  const blobs = new Map<string, Buffer>();
  const isAtHand = ({ sha256 }: FileEntry): boolean => {
    const bytes = blobs.get(sha256) ?? readStoredBlob(context, sha256);
    if (bytes) blobs.set(sha256, bytes);
    return bytes !== undefined;
  };
  const kept = (profile: Profile, version: number): Inventory | undefined => {
    const record = inventoryPath(context, artifact, profile, version);
    const files = readRecord(record, inventorySchema) ?? [];
    return files.length > 0 && files.every(isAtHand) ? { version, files, record } : undefined;
  };

  const found = profiles.map((profile) => {
    const earlier = isInUse(inventoryPath(context, artifact, profile, 1)) ? kept(profile, 1) : undefined;
    return earlier ?? signedInventory(artifact, profile) ?? kept(profile, ADAPTER_VERSION);
  });
  const isAbsent = (file: FileEntry): boolean => !isAtHand(file);
  await fetchInto(
    blobs,
    artifact.adapterContent,
    found.flatMap((one) => one?.files.filter(isAbsent) ?? []),
  );

  const inventories = new Map<string, Buffer>();
  const harnesses = [];
  let bundle: Bundle | undefined;
  for (const [position, profile] of profiles.entries()) {
    let inventory = found[position];
    if (!inventory) {
      bundle ??= await readableBundle(artifact, session);
      const files = await generateInto(blobs, bundle, profile, artifact.codeId());
      inventory = {
        version: ADAPTER_VERSION,
        files,
        record: inventoryPath(context, artifact, profile, ADAPTER_VERSION),
      };
    }
    if (inventory.record) inventories.set(inventory.record, Buffer.from(JSON.stringify(inventory.files)));
    const text = (path: string): Buffer => blobAt(path, artifact.index.files, blobs);
    harnesses.push({ profile, adapter: { ...adapterOf(inventory, blobs), text } });
  }
  // Kept in the store like an adapter's own files, so that `verify` repeats the rewriting without the layers.
  const texts = harnesses.flatMap(({ profile, adapter }) => [...readAdapterIndex(adapter, profile.id).texts]);
  const entries = [...new Set(texts)].flatMap((path) => findFile(artifact.index.files, path) ?? []);
  await fetchInto(blobs, artifact.content, entries.filter(isAbsent));

  const isEarlier = harnesses.some(({ adapter }) => adapter.version === 1);
  return {
    harnesses,
    records: new Map([...blobRecords(context, [...blobs.values()]), ...inventories]),
    content: isEarlier ? warningOfDeadReferences(artifact.content, artifact.index, context.warn) : artifact.content,
  };
}

async function fetchInto(blobs: Blobs, content: Content, files: readonly FileEntry[]): Promise<void> {
  const wanted = new Set(files.map(({ sha256 }) => sha256));
  if (wanted.size === 0) return;
  await content(async ({ sha256 }, data) => {
    if (wanted.has(sha256)) blobs.set(sha256, Buffer.isBuffer(data) ? data : await buffer(data));
  });
}

/** The newest version that the artifact holds and this client knows. */
function signedInventory({ adapters }: Artifact, { id }: Profile): Inventory | undefined {
  for (let version = ADAPTER_VERSION; version > 0; version--) {
    const files = filesUnder(adapters, `${id}/${adapterFolder(version)}`);
    if (files.length > 0)
      return { version, files: files.map((file) => ({ ...file, path: file.path.slice(id.length + 1) })) };
  }
  return undefined;
}

function inventoryPath(
  context: Context,
  { digest, readingId = digest }: Artifact,
  profile: Profile,
  version: number,
): string {
  const identity = BUILT_IN_PROFILES.includes(profile) ? profile.id : JSON.stringify(profile);
  return recordPath(context, "adapters", `${readingId} ${identity}${version > 1 ? ` ${version}` : ""}`);
}

/** For a working tree, which has no signed adapters. */
export async function generateAdapters(
  session: Session,
  bundle: Bundle,
  codeId: string,
  profiles: readonly Profile[],
): Promise<Adapted> {
  const blobs = new Map<string, Buffer>();
  const harnesses = [];
  for (const profile of profiles) {
    const files = await generateInto(blobs, bundle, profile, codeId);
    harnesses.push({
      profile,
      adapter: { ...adapterOf({ version: ADAPTER_VERSION, files }, blobs), text: bundle.read },
    });
  }
  return { harnesses, records: blobRecords(session.context, [...blobs.values()]), content: contentOf(bundle) };
}

async function generateInto(blobs: Blobs, bundle: Bundle, profile: Profile, codeId: string): Promise<FileEntry[]> {
  const { generateAdapter } = await import("../harness/adapter/generate.ts");
  const generated = generateAdapter(bundle, profile, codeId).filter(({ path }) =>
    path.startsWith(`${adapterFolder()}/`),
  );
  const files = inventoryOf(generated);
  for (const { path, content } of generated) blobs.set(findFile(files, path)?.sha256 ?? "", content);
  return files;
}

function adapterOf({ version, files }: Inventory, blobs: Blobs): Adapter {
  return { version, files, read: (path) => blobAt(path, files, blobs) };
}

function blobAt(path: string, files: readonly FileEntry[], blobs: Blobs): Buffer {
  const bytes = blobs.get(findFile(files, path)?.sha256 ?? "");
  if (bytes) return bytes;
  throw new SkillociError("bad-artifact", `The bundle's adapter lacks ${path}`, {
    hint: "Ask the publisher to push it again.",
  });
}
