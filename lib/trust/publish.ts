import type { Context } from "../context.ts";
import { writeTag } from "../oci/tag.ts";
import type { FetchedManifest, Target } from "../oci/target.ts";
import { checkTagIsFree } from "../oci/versions.ts";
import type { Attached } from "./attach.ts";
import { ensureSigned, type Signing } from "./sign.ts";

export interface Publication {
  readonly manifest: FetchedManifest;
  readonly tag: string;
  /** Stores what the manifest names, then the manifest by its digest. */
  readonly upload: () => Promise<unknown>;
  /** Absent to publish unsigned. */
  readonly signing: Signing | undefined;
  /** Replace a version that holds other content. */
  readonly force?: boolean;
  /** Runs once the manifest is signed, for attestations or a last check. If it throws, no tag is written. */
  readonly beforeTag?: () => Promise<unknown>;
}

/** Uploads, signs, and writes the tag last, so that it is never visible unsigned. Gives the signature. */
export async function publishSigned(
  target: Target,
  { manifest, tag, upload, signing, force, beforeTag }: Publication,
  context: Context,
): Promise<Attached | undefined> {
  if (!force) await checkTagIsFree(target, tag, manifest.descriptor.digest);
  await upload();
  const signature = signing && (await ensureSigned(target, manifest, signing, context));
  await beforeTag?.();
  await writeTag(target, manifest, tag, force);
  return signature;
}
