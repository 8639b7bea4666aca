// Which bundles the store holds, from what `pull` left there. It needs neither a lockfile nor a registry.
import { existsSync, statSync } from "node:fs";
import { basename } from "node:path";
import * as v from "valibot";
import { canonicalJson, codeIdOf, IMAGE_CONFIG_FIELD } from "../bundle/config.ts";
import type { BundleIndex } from "../bundle/model.ts";
import { type Pins, pinsSchema } from "../bundle/pins.ts";
import type { Context } from "../context.ts";
import { MAX_MANIFEST_BYTES } from "../oci/manifest.ts";
import { hexOf } from "../support/digest.ts";
import { recordOf, tryJson } from "../support/validate.ts";
import type { Revocable } from "../trust/policy/revocation.ts";
import type { Signer } from "../trust/signer.ts";
import { readStoredBlob, recordPath } from "./records.ts";
import { blobPath, openRuntime } from "./runtime.ts";

export interface StoredBundle extends Pick<Revocable, "origins" | "pins"> {
  readonly digest: string;
  readonly name?: string;
  readonly version?: string;
  /** Of each file that its config lists. */
  readonly hashes?: readonly string[];
  /** The ids by which entries start its code and its router. */
  launchIds(): string[];
}

const described = {
  name: v.string(),
  version: v.optional(v.string()),
  origins: v.optional(
    recordOf(
      v.string(),
      v.looseObject({ name: v.string(), digest: v.optional(v.string()), signedWith: v.optional(v.array(v.string())) }),
    ),
  ),
};
const noteSchema = v.object({ ...described, bundleDigest: v.string(), codeId: v.string() });
const configSchema = v.looseObject({
  ...described,
  pins: v.optional(v.custom<Pins>((input) => v.is(pinsSchema, input))),
  files: v.optional(v.array(v.looseObject({ sha256: v.string() }))),
  adapters: v.array(v.looseObject({ sha256: v.string() })),
});
const imageConfigSchema = v.pipe(
  v.object({ [IMAGE_CONFIG_FIELD]: configSchema }),
  v.transform((outer) => outer[IMAGE_CONFIG_FIELD]),
);
const manifestSchema = v.object({ schemaVersion: v.literal(2), config: v.optional(v.object({ digest: v.string() })) });

/** A blob that stands in for the config of a bundle that has none of ours: one from git, or another tool's. */
export function noteOf(digest: string, { name, version, origins }: BundleIndex, codeId: string): Buffer {
  return Buffer.from(canonicalJson({ bundleDigest: digest, name, version, origins, codeId }));
}

/** One record for each signer, because two projects may trust different signers of one digest. */
export function signaturePath(context: Context, digest: string, signer: Signer): string {
  return recordPath(context, "signatures", `${digest} ${canonicalJson(signer)}`);
}

/** Those among the store paths that one install uses. There are two while it moves to another version. */
export function storedBundlesOf(uses: readonly string[], context: Context): StoredBundle[] {
  return uses.flatMap((path) => (path.startsWith("blobs/") && readStoredBundle(basename(path), context)) || []);
}

/** What the launcher would start that code's servers from. Undefined where the store has no such code. */
export function storedPins(codeId: string, context: Context): Pins | undefined {
  try {
    return openRuntime(context, codeId).pins;
  } catch {
    return undefined;
  }
}

/** Undefined for a blob that is neither a manifest nor a note. */
export function readStoredBundle(hash: string, context: Context): StoredBundle | undefined {
  const stats = statSync(blobPath(context, hash), { throwIfNoEntry: false });
  const bytes = stats?.isFile() && stats.size <= MAX_MANIFEST_BYTES ? readStoredBlob(context, hash) : undefined;
  const note = bytes?.includes('"bundleDigest"') && tryJson(noteSchema, bytes);
  if (note)
    return {
      ...note,
      digest: note.bundleDigest,
      pins: storedPins(note.codeId, context),
      launchIds: () => [note.codeId],
    };
  const manifest = bytes?.includes('"schemaVersion"') && tryJson(manifestSchema, bytes);
  if (!manifest) return undefined;

  const digest = `sha256:${hash}`;
  const configHash = manifest.config && hexOf(manifest.config.digest);
  const configBytes = configHash && /^[a-f0-9]{64}$/.test(configHash) && readStoredBlob(context, configHash);
  const config = configBytes && tryJson(v.union([configSchema, imageConfigSchema]), configBytes);
  if (!config) return { digest, launchIds: () => [] };
  const { name, version, origins, pins, adapters, files = [] } = config;
  const hashes = [...files, ...adapters].map(({ sha256 }) => sha256);
  const texts = (): string[] => adapters.map(({ sha256 }) => sha256).filter((id) => existsSync(blobPath(context, id)));
  return { digest, name, version, origins, pins, hashes, launchIds: () => [codeIdOf(config), ...new Set(texts())] };
}
