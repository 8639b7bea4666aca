import { posix } from "node:path";
import { setImmediate } from "node:timers/promises";
import { canonicalJson, decodeConfig } from "../bundle/config.ts";
import { layoutOf } from "../bundle/layout.ts";
import { LIMITS } from "../bundle/limits.ts";
import type { Packed } from "../bundle/pack.ts";
import { type BundleContents, contentsOf } from "../bundle/summary.ts";
import type { CommonOptions, Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { copy } from "../oci/copy.ts";
import { isIndex, parseManifest } from "../oci/manifest.ts";
import { type RegistryOptions, usingTarget } from "../oci/open.ts";
import { readBlob } from "../oci/read.ts";
import { localPathOf, parseReference, type Reference } from "../oci/reference.ts";
import type { FetchedManifest, Target } from "../oci/target.ts";
import { checkTagIsFree, tagOfVersion, versionOfTag } from "../oci/versions.ts";
import { type BuildOptions, buildArtifact, readCleanSource } from "../publish/build.ts";
import { withSession } from "../session.ts";
import { ensureSigned, isSigned, loadSigning, type Signing, type SigningOptions } from "../trust/sign.ts";

export interface PushOptions extends CommonOptions, BuildOptions, SigningOptions, RegistryOptions {
  /** Without a tag, the source's version is the tag. */
  readonly reference: string;
  /** Pack and check the tag, and neither sign nor upload. */
  readonly dryRun?: boolean;
  /** Replace a version that holds other content. */
  readonly force?: boolean;
}

export interface PushResult {
  readonly repository: string;
  readonly tag: string;
  readonly name: string;
  readonly version?: string;
  readonly digest: string;
  /** In bytes, compressed. */
  readonly size: number;
  readonly contents: BundleContents;
  /** False when the tag already held this source. */
  readonly changed: boolean;
  readonly dryRun: boolean;
  /** Absent when nothing was signed. `trustFlags` is what a consumer gives to `pull`. */
  readonly signature?: { readonly digest: string; readonly signer: string; readonly trustFlags: string };
}

/** Packs, signs and publishes. The tag is written last, so a version is never visible unsigned. */
export function push(options: PushOptions): Promise<PushResult> {
  return withSession(options, async (session) => {
    const { context } = session;
    const reference = parseDestination(options.reference);
    const { repository } = reference;
    const naming = {
      version: versionOfTag(reference.tag ?? ""),
      fallbackName: localPathOf(repository) ? undefined : posix.basename(repository),
    };
    // Unlocking a key takes a while, so one that is named is unlocked while the source is read.
    const early = options.key ? await startSigning(options, context) : undefined;
    const { bundle, signing: declared } = await readCleanSource(options, naming, context);
    const tag = reference.tag ?? defaultTag(repository, bundle.version);
    const keyless = options.keyless ?? (declared === "keyless" && !options.unsigned);
    const { loading } = early ?? (await startSigning({ ...options, keyless }, context));
    const packed = await buildArtifact(bundle, options, session.scratch(), context);
    const signing = await loading;

    return usingTarget(repository, context, { ...options, write: true }, async (target) => {
      const present = await sameSourceAt(target, tag, packed, signing);
      const manifest = present ?? packed.manifest;
      const { digest } = manifest.descriptor;
      if (!present && !options.force) await checkTagIsFree(target, tag, digest);
      const { name, version } = bundle;
      const result = {
        repository,
        tag,
        name,
        version,
        digest,
        size: packed.size,
        contents: contentsOf(bundle),
        changed: !present,
      };
      if (options.dryRun) {
        target.discard?.();
        return { ...result, dryRun: true };
      }

      if (!present && !localPathOf(repository)) context.step(`Uploading to ${repository}`);
      if (!present) await copy(packed, target, manifest);
      const signed = signing && (await ensureSigned(target, manifest, signing, context));
      if (!present) await target.tag(manifest, tag);
      const signature = signed && {
        digest: signed.digest,
        signer: signing.description,
        trustFlags: signing.trustFlags,
      };
      return { ...result, dryRun: false, signature };
    });
  });
}

/** Returns while the key is still being unlocked, unless someone is being asked for its password. */
async function startSigning(
  options: PushOptions,
  context: Context,
): Promise<{ loading?: Promise<Signing | undefined> }> {
  if (options.dryRun) return {};
  const loading = loadSigning(options, context);
  loading.catch(() => {});
  await (typeof options.password === "function" ? loading : setImmediate());
  return { loading };
}

function parseDestination(text: string): Reference {
  const reference = parseReference(text);
  if (!reference.digest && !reference.range) return reference;
  throw new SkillociError("invalid-input", "A push takes a tag, not a range or a digest", {
    hint: `Name the version, as in ${reference.repository}:1.0.0.`,
  });
}

function defaultTag(repository: string, version: string | undefined): string {
  const semver = versionOfTag(version ?? "");
  if (semver) return tagOfVersion(semver);
  if (localPathOf(repository)?.scheme === "oci-archive") return "latest";
  throw new SkillociError("invalid-input", "The reference has no tag, and the source gives no semantic version", {
    hint: `Name the version, as in ${repository}:1.0.0.`,
  });
}

/** The tag's manifest, if it holds this source. Another zlib changes the layers, and another skilloci the adapters. */
async function sameSourceAt(
  target: Target,
  tag: string,
  packed: Packed,
  signing: Signing | undefined,
): Promise<FetchedManifest | undefined> {
  const present = await target.resolve(tag);
  if (!present || isIndex(present)) return undefined;
  if (present.descriptor.digest === packed.manifest.descriptor.digest) return present;
  const layout = layoutOf(parseManifest(present));
  if (!layout || layout.shape !== layoutOf(parseManifest(packed.manifest))?.shape) return undefined;
  const { config } = decodeConfig(await readBlob(target, layout.config, LIMITS.configBytes), layout.shape === "image");
  if (
    canonicalJson({ ...config, adapters: [], descriptions: undefined }) !==
    canonicalJson({ ...packed.config, adapters: [], descriptions: undefined })
  )
    return undefined;
  // Layers that we did not make could hold anything, so they stand only if this signer vouched for them before.
  return !signing || (await isSigned(target, present, signing)) ? present : undefined;
}
