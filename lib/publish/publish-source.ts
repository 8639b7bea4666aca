import { posix } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { BundleIndex } from "../bundle/model.ts";
import { type BundleContents, contentsOf } from "../bundle/summary.ts";
import type { CommonOptions, Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { copy } from "../oci/copy.ts";
import { type RegistryOptions, usingTarget } from "../oci/open.ts";
import { localPathOf, parseReference, type Reference } from "../oci/reference.ts";
import type { FetchedManifest, Target } from "../oci/target.ts";
import { checkTagIsFree, tagOfVersion, versionOfTag } from "../oci/versions.ts";
import type { Session } from "../session.ts";
import { publishSigned } from "../trust/publish.ts";
import { loadSigning, type Signing, type SigningOptions } from "../trust/sign.ts";
import type { PublishedAttestation } from "./attest.ts";
import { type BuildOptions, buildArtifact, readCleanSource } from "./build.ts";
import { sameSourceAt } from "./same-source.ts";

export interface PushOptions extends CommonOptions, BuildOptions, SigningOptions, RegistryOptions {
  /** Without a tag, the source's version is the tag. */
  readonly reference: string;
  /** Pack and check the tag, and neither sign nor upload. */
  readonly dryRun?: boolean;
  /** Replace a version that holds other content. */
  readonly force?: boolean;
  /** Also attach a signed SBOM and provenance. */
  readonly attest?: boolean;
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
  /** With `attest`. */
  readonly attestations?: readonly PublishedAttestation[];
}

/** Attaches more to a manifest that has been uploaded and signed. */
type Attach = (target: Target, manifest: FetchedManifest, bundle: BundleIndex) => Promise<void>;

/** Packs, signs and publishes. The tag is written last, so a version is never visible without what is attached to it. */
export async function publishSource(session: Session, options: PushOptions, attach?: Attach): Promise<PushResult> {
  const { context } = session;
  const reference = parseDestination(options.reference);
  const { repository } = reference;
  const naming = {
    version: versionOfTag(reference.tag ?? ""),
    fallbackName: localPathOf(repository) ? undefined : posix.basename(repository),
  };
  // Unlocking a key takes a while, so one that is named is unlocked while the source is read.
  const early = options.key ? await startSigning(options, context) : undefined;
  const source = await readCleanSource(options, naming, session);
  const { bundle } = source;
  const tag = reference.tag ?? defaultTag(repository, bundle.version);
  const keyless = options.keyless ?? (source.signing === "keyless" && !options.unsigned);
  const { loading } = early ?? (await startSigning({ ...options, keyless }, context));
  const attesting = options.attest ? await import("./attest.ts") : undefined;
  const attest = await attesting?.prepareAttestations(source, options.plugin, context);
  const signing = await loading;

  return usingTarget(repository, context, { ...options, write: true }, async (target) => {
    // Under a free tag nothing can make the layers needless, so they are sent while the rest is packed.
    const isFree = !options.dryRun && !localPathOf(repository) && !(await target.resolve(tag));
    const packed = await buildArtifact(bundle, options, session, isFree ? target : undefined);
    const present = await sameSourceAt(target, tag, packed, signing, context);
    const manifest = present ?? packed.manifest;
    const { digest } = manifest.descriptor;
    const { name, version } = bundle;
    const contents = contentsOf(bundle);
    const result = { repository, tag, name, version, digest, size: packed.size, contents, changed: !present };
    if (options.dryRun) {
      if (!options.force) await checkTagIsFree(target, tag, digest);
      target.discard?.();
      return { ...result, dryRun: true };
    }

    const upload = async (): Promise<void> => {
      if (present) return;
      if (!localPathOf(repository)) context.step(`Uploading to ${repository}`);
      await copy(packed, target, manifest);
    };
    let attestations: PublishedAttestation[] | undefined;
    const beforeTag = async (): Promise<void> => {
      attestations = signing && (await attest?.(target, manifest, signing));
      await attach?.(target, manifest, bundle);
    };
    const publication = { manifest, tag, signing, force: options.force, upload, beforeTag };
    const signed = await publishSigned(target, publication, context);
    const signature = signed &&
      signing && { digest: signed.digest, signer: signing.description, trustFlags: signing.trustFlags };
    return { ...result, dryRun: false, signature, ...(attestations && { attestations }) };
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
