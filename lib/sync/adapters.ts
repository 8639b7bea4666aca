import { buffer } from "node:stream/consumers";
import { inventorySchema } from "../bundle/config-schema.ts";
import { inventoryOf } from "../bundle/content.ts";
import type { Bundle, FileEntry } from "../bundle/model.ts";
import { filesUnder, findFile } from "../bundle/paths.ts";
import { SkillociError } from "../errors.ts";
import type { Adapter } from "../harness/adapter.ts";
import { BUILT_IN_PROFILES } from "../harness/catalog.ts";
import type { Profile } from "../harness/profile.ts";
import { type Artifact, readableBundle } from "../resolve/artifact.ts";
import type { Session } from "../session.ts";
import { blobRecords, type Records, readRecord, readStoredBlob, recordPath } from "../store/records.ts";

export interface Adapted {
  readonly harnesses: readonly { readonly profile: Profile; readonly adapter: Adapter }[];
  /** The adapters' files, which the launcher reads from the store. */
  readonly records: Records;
}

const INSTALL_FOLDER = "install/";

/** The signed adapter of each harness. For one that the artifact does not know, it is generated once and kept. */
export async function loadAdapters(
  session: Session,
  artifact: Artifact,
  profiles: readonly Profile[],
): Promise<Adapted> {
  const { context } = session;
  const blobs = new Map<string, Buffer>();
  const isAtHand = ({ sha256 }: FileEntry): boolean => {
    const bytes = blobs.get(sha256) ?? readStoredBlob(context, sha256);
    if (bytes) blobs.set(sha256, bytes);
    return bytes !== undefined;
  };

  const signed = new Map(profiles.map(({ id }) => [id, filesUnder(artifact.adapters, `${id}/install`)]));
  const absent = new Set([...signed.values()].flat().filter((file) => !isAtHand(file)));
  if (absent.size > 0) {
    await artifact.adapterContent(async (entry, data) => {
      if (absent.has(entry)) blobs.set(entry.sha256, Buffer.isBuffer(data) ? data : await buffer(data));
    });
  }

  const inventories = new Map<string, Buffer>();
  const harnesses = [];
  let bundle: Bundle | undefined;
  for (const profile of profiles) {
    let files = (signed.get(profile.id) ?? []).map((file) => ({
      ...file,
      path: file.path.slice(profile.id.length + 1),
    }));
    if (files.length === 0) {
      const identity = BUILT_IN_PROFILES.includes(profile) ? profile.id : JSON.stringify(profile);
      const path = recordPath(context, "adapters", `${artifact.digest} ${identity}`);
      files = readRecord(path, inventorySchema) ?? [];
      if (files.length === 0 || !files.every(isAtHand)) {
        bundle ??= await readableBundle(artifact, session);
        files = await generateInto(blobs, bundle, profile, artifact.codeId());
      }
      inventories.set(path, Buffer.from(JSON.stringify(files)));
    }
    harnesses.push({ profile, adapter: adapterOf(files, blobs) });
  }
  return { harnesses, records: new Map([...blobRecords(context, [...blobs.values()]), ...inventories]) };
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
    harnesses.push({ profile, adapter: adapterOf(await generateInto(blobs, bundle, profile, codeId), blobs) });
  }
  return { harnesses, records: blobRecords(session.context, [...blobs.values()]) };
}

async function generateInto(
  blobs: Map<string, Buffer>,
  bundle: Bundle,
  profile: Profile,
  codeId: string,
): Promise<FileEntry[]> {
  const { generateAdapter } = await import("../harness/generate.ts");
  const generated = generateAdapter(bundle, profile, codeId).filter(({ path }) => path.startsWith(INSTALL_FOLDER));
  const files = inventoryOf(generated);
  for (const { path, content } of generated) blobs.set(findFile(files, path)?.sha256 ?? "", content);
  return files;
}

function adapterOf(files: readonly FileEntry[], blobs: ReadonlyMap<string, Buffer>): Adapter {
  return {
    files,
    read(path) {
      const bytes = blobs.get(findFile(files, path)?.sha256 ?? "");
      if (bytes) return bytes;
      throw new SkillociError("bad-artifact", `The bundle's adapter lacks ${path}`, {
        hint: "Ask the publisher to push it again.",
      });
    },
  };
}
