import { type BundleDiff, type DiffSide, diffBundles, needsApproval } from "../bundle/diff.ts";
import type { CommonOptions } from "../context.ts";
import type { RegistryOptions } from "../oci/open.ts";
import { parseReference } from "../oci/reference.ts";
import { readableBundle } from "../resolve/artifact.ts";
import { claimedSigners, type Opened, openArtifact } from "../resolve/open.ts";
import { type Session, withSession } from "../session.ts";
import type { TrustOptions } from "../trust/signer.ts";

export interface DiffOptions extends CommonOptions, TrustOptions, RegistryOptions {
  /** The reference to compare from. */
  readonly before: string;
  /** The reference to compare to. */
  readonly after: string;
  /** Also download both bundles' files, and give the changed lines. */
  readonly patch?: boolean;
}

export interface DiffResult extends BundleDiff {
  readonly before: ComparedVersion;
  readonly after: ComparedVersion;
  /** Whether `update` would ask before going from one to the other. */
  readonly needsApproval: boolean;
}

export interface ComparedVersion {
  readonly name: string;
  readonly version?: string;
  readonly digest: string;
  /** Whose signature was verified; null if nobody's. */
  readonly signer: string | null;
}

/** Compares two bundles by their signed configs. It installs nothing. */
export function diff(options: DiffOptions): Promise<DiffResult> {
  return withSession(options, async (session) => {
    const [from, to] = [parseReference(options.before), parseReference(options.after)];
    const before = await openArtifact(session, from, options, "optional");
    const after = await openArtifact(session, to, options, "optional");
    const outline = diffBundles(await sideOf(before), await sideOf(after));
    return {
      ...(options.patch ? await addPatches(outline, before, after, session) : outline),
      before: { ...outline.before, digest: before.artifact.digest, signer: before.signer },
      after: { ...outline.after, digest: after.artifact.digest, signer: after.signer },
      needsApproval: needsApproval(outline),
    };
  });
}

/** A claim is labelled, so that it never passes for the verified signer of the same name. */
async function sideOf({ artifact, resolved, signer }: Opened): Promise<DiffSide> {
  if (signer) return { bundle: artifact.index, signers: [signer] };
  const claims = await claimedSigners(resolved);
  return { bundle: artifact.index, signers: claims.map(({ description }) => `${description}, not verified`) };
}

async function addPatches(outline: BundleDiff, before: Opened, after: Opened, session: Session): Promise<BundleDiff> {
  const { withPatches } = await import("../bundle/diff-patches.ts");
  const old = await readableBundle(before.artifact, session);
  return withPatches(outline, old, await readableBundle(after.artifact, session));
}
