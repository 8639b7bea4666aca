import type { CommonOptions } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { copy as copyManifest, copyReferrers } from "../oci/copy.ts";
import { isIndex, parseManifest } from "../oci/manifest.ts";
import { type RegistryOptions, usingTarget } from "../oci/open.ts";
import { parseReference } from "../oci/reference.ts";
import { writeTag } from "../oci/tag.ts";
import type { FetchedManifest } from "../oci/target.ts";
import { checkTagIsFree, resolveReference, versionOfTag } from "../oci/versions.ts";
import { describeAttachments, findAttachments } from "../pins/carry/attachment.ts";
import { addPackages, type PackagesOptions, type PackagesResult, wantedPlatforms } from "../publish/packages.ts";
import { Repository, readArtifact } from "../resolve/artifact.ts";
import { withSession } from "../session.ts";
import { checkPromotion } from "../trust/promotion.ts";
import type { TrustOptions } from "../trust/signer.ts";

export interface CopyOptions
  extends CommonOptions,
    RegistryOptions,
    PackagesOptions,
    Omit<TrustOptions, "allowUnsigned"> {
  readonly source: string;
  /** Without a tag, the source's tag is kept. */
  readonly destination: string;
  /** Move a version tag that holds other content, or tag the bundle as another version. */
  readonly force?: boolean;
}

export interface CopyResult extends PackagesResult {
  /** The repository that was read. */
  readonly source: string;
  /** The repository that was written. */
  readonly destination: string;
  readonly digest: string;
  /** Absent when the source was named by digest alone and the destination names no tag. */
  readonly tag?: string;
  /** The digests of the signatures and other attachments that came along. */
  readonly referrers: readonly string[];
  /** Whose signature was verified, if a signer or a policy was named. */
  readonly signer?: string;
}

/** Carries a bundle and all that refers to it, byte for byte. It checks digests, and a signer if one is named. */
export function copy(options: CopyOptions): Promise<CopyResult> {
  return withSession(options, async (session) => {
    const { context } = session;
    const from = parseReference(options.source);
    const to = parseReference(options.destination);
    if (to.range || to.digest) {
      throw new SkillociError("invalid-input", "A copy's destination takes a tag, not a range or a digest", {
        hint: `Use ${to.repository} to keep the source's tag.`,
      });
    }
    const platforms = wantedPlatforms(options, context);
    const repository = new Repository(from.repository, session);
    const source = await repository.target();
    const { manifest, tag: sourceTag } = await resolveReference(source, from);
    const { digest } = manifest.descriptor;
    const signer = await checkPromotion(source, digest, options, context);
    const tag = to.tag ?? sourceTag;
    if (to.tag && !options.force) checkTagFits(manifest, to.tag);

    return usingTarget(to.repository, context, { ...options, write: true }, async (destination) => {
      if (tag && !options.force) await checkTagIsFree(destination, tag, digest);
      context.step(`Copying ${digest} to ${to.repository}`);
      await copyManifest(source, destination, manifest);
      const copied = await copyReferrers(source, destination, digest);
      const kept = await findAttachments(source, digest);
      const bundle = platforms && (await readArtifact(repository, manifest, session)).index;
      const { added, ...packages } = bundle
        ? await addPackages(session, { bundle, manifest, destination, platforms, kept, caFile: options.caFile })
        : { added: [], ...(kept.length > 0 && { packages: describeAttachments(kept) }) };
      // The tag comes last, so that the version is never visible without its signatures and packages.
      if (tag) await writeTag(destination, manifest, tag, options.force);
      if (copied.length === kept.length)
        context.warn(`${from.repository} holds no signature for ${digest}, so the copy has none`);
      const places = { source: from.repository, destination: to.repository, digest, ...(tag && { tag }) };
      return { ...places, referrers: [...copied, ...added], ...(signer && { signer }), ...packages };
    });
  });
}

/** The version is signed, so nobody could pull a copy that is tagged as another. */
function checkTagFits(manifest: FetchedManifest, tag: string): void {
  const stated = isIndex(manifest)
    ? undefined
    : parseManifest(manifest).annotations?.["org.opencontainers.image.version"];
  const [signed, tagged] = [versionOfTag(stated ?? ""), versionOfTag(tag)];
  if (!signed || !tagged || signed === tagged) return;
  throw new SkillociError(
    "invalid-input",
    `This is version ${signed}, so \`pull\` would refuse it under the tag ${tag}`,
    {
      hint: "Leave the destination's tag out, or push the source again as the new version.",
    },
  );
}
