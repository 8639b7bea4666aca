// An artifact's own adapters are never installed: they could say more than the config that was shown.
import { inventorySchema } from "../bundle/config-schema.ts";
import { type Content, contentOf, inventoryOf } from "../bundle/content.ts";
import type { Bundle, FileEntry, GeneratedFile } from "../bundle/model.ts";
import { findFile } from "../bundle/paths.ts";
import { namedParts } from "../bundle/plugin-names.ts";
import type { Context } from "../context.ts";
import { hasCode, SkillociError } from "../errors.ts";
import type { CodeId } from "../harness/adapter/draft.ts";
import { ADAPTER_FOLDER, ADAPTER_INDEX, type Adapter, readAdapterIndex } from "../harness/adapter/format.ts";
import { BUILT_IN_PROFILES } from "../harness/catalog.ts";
import type { Profile } from "../harness/profile.ts";
import type { Claims } from "../install/claims.ts";
import { type Artifact, readableBundle } from "../resolve/artifact.ts";
import { installedCopy } from "../resolve/installed-copy.ts";
import type { Session } from "../session.ts";
import { blobRecords, type Records, readRecord, readStoredBlob, recordPath } from "../store/records.ts";
import { BUILD_ID } from "../support/build.ts";

export interface Adapted {
  readonly harnesses: readonly { readonly profile: Profile; readonly adapter: Adapter }[];
  /** The adapters' files that the launcher reads from the store. */
  readonly records: Records;
  /** The bundle's files, for installing them beside these adapters. */
  readonly content: Content;
}

export interface Loaded extends Adapted {
  /** What the store keeps, so that this build has the adapters again without the bundle's files. */
  readonly kept: Records;
}

type Harness = Adapted["harnesses"][number];

/** Each harness's adapter, as this build makes it from the signed config and content. `installed` may spare a download. */
export async function loadAdapters(
  session: Session,
  artifact: Artifact,
  profiles: readonly Profile[],
  installed: readonly Claims[] = [],
): Promise<Loaded> {
  const { context } = session;
  const stored = profiles.flatMap((profile) => keptAdapter(artifact, profile, context) ?? []);
  const lacking = profiles.filter((profile) => !stored.some((one) => one.profile === profile));
  const made = lacking.length > 0 ? await generateFor(artifact, lacking, installed, session) : undefined;
  const all = [...stored, ...(made?.harnesses ?? [])];
  const harnesses = profiles.flatMap((profile) => all.find((one) => one.profile === profile) ?? []);
  return {
    harnesses,
    records: launcherRecords(harnesses, context),
    kept: new Map(harnesses.flatMap((harness) => [...keptRecords(artifact, harness, context)])),
    content: made?.content ?? artifact.content,
  };
}

export async function generateAdapters(
  { context }: Session,
  bundle: Bundle,
  codeId: CodeId,
  profiles: readonly Profile[],
): Promise<Adapted> {
  const { generateAdapter } = await import("../harness/adapter/generate.ts");
  const harnesses = profiles.map((profile) => {
    const own = generateAdapter(bundle, profile, codeId).filter(({ path }) => path.startsWith(`${ADAPTER_FOLDER}/`));
    return { profile, adapter: { files: inventoryOf(own), read: readerOf(own), text: bundle.read } };
  });
  return { harnesses, records: launcherRecords(harnesses, context), content: contentOf(bundle) };
}

/** Where the store lists the files of an adapter that this build made. */
export function adapterRecordPath({ digest, parseId = digest }: Artifact, profile: Profile, context: Context): string {
  const identity = BUILT_IN_PROFILES.includes(profile) ? profile.id : JSON.stringify(profile);
  return recordPath(context, "adapters", `${parseId} ${identity} ${BUILD_ID}`);
}

async function generateFor(
  artifact: Artifact,
  profiles: readonly Profile[],
  installed: readonly Claims[],
  session: Session,
): Promise<Adapted> {
  const copy = installed.length > 0 ? installedCopy(artifact, installed, session.context) : undefined;
  try {
    if (copy) {
      const adapted = await generateAdapters(session, copy, artifact.codeId, profiles);
      // Read now, so that a missing text throws inside this `try`.
      for (const { path } of adapted.harnesses.flatMap((harness) => sourcesOf(artifact, harness))) copy.read(path);
      return { ...adapted, content: (visit) => (copy.files.every(copy.has) ? adapted : artifact).content(visit) };
    }
  } catch (error) {
    if (!hasCode(error, "offline")) throw error;
  }
  return generateAdapters(session, await readableBundle(artifact, session), artifact.codeId, profiles);
}

/** Undefined unless the store has all of it intact. */
function keptAdapter(artifact: Artifact, profile: Profile, context: Context): Harness | undefined {
  const stored = (files: readonly FileEntry[]): GeneratedFile[] | undefined => {
    const found = files.flatMap(({ path, sha256 }) => {
      const content = readStoredBlob(context, sha256);
      return content ? [{ path, content }] : [];
    });
    return found.length === files.length ? found : undefined;
  };
  const files = readRecord(adapterRecordPath(artifact, profile, context), inventorySchema) ?? [];
  const own = findFile(files, ADAPTER_INDEX) && stored(files);
  if (!own) return undefined;
  const adapter = { files, read: readerOf(own) };
  const sources = stored(sourcesOf(artifact, { profile, adapter }));
  return sources && { profile, adapter: { ...adapter, text: readerOf(sources) } };
}

function keptRecords(artifact: Artifact, harness: Harness, context: Context): Records {
  const { files, read, text } = harness.adapter;
  const sources = sourcesOf(artifact, harness).flatMap(({ path }) => text?.(path) ?? []);
  return new Map([
    ...blobRecords(context, [...files.map(({ path }) => read(path)), ...sources]),
    [adapterRecordPath(artifact, harness.profile, context), Buffer.from(JSON.stringify(files))],
  ]);
}

/** The files that an install may not hold as they were signed. With them, `verify` and a later build work offline. */
function sourcesOf({ index }: Artifact, { profile, adapter }: Harness): FileEntry[] {
  const { texts, files } = readAdapterIndex(adapter, profile.id);
  const translated = namedParts(index).filter(
    ({ kind, name }) => kind !== "skills" && files.some(({ component, item }) => component === kind && item === name),
  );
  const gated = files.flatMap(({ slot, name }) => (slot === "skill-files" ? [name] : []));
  return [...texts, ...gated, ...translated.map(({ path }) => path)].flatMap(
    (path) => findFile(index.files, path) ?? [],
  );
}

function launcherRecords(harnesses: readonly Harness[], context: Context): Records {
  const blobs = harnesses.flatMap(({ profile, adapter }) => {
    const placed = new Set([ADAPTER_INDEX, ...readAdapterIndex(adapter, profile.id).files.map(({ from }) => from)]);
    return adapter.files.flatMap(({ path }) => (placed.has(path) ? [] : [adapter.read(path)]));
  });
  return blobRecords(context, blobs);
}

function readerOf(files: readonly GeneratedFile[]): (path: string) => Buffer {
  const contents = new Map(files.map(({ path, content }) => [path, content]));
  return (path) => {
    const content = contents.get(path);
    if (content) return content;
    throw new SkillociError("bad-artifact", `The bundle lacks ${path}`, {
      hint: "Ask the publisher to push it again.",
    });
  };
}
