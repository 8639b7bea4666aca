import type { BundleIndex } from "../bundle/model.ts";
import { selectParts } from "../bundle/parts.ts";
import { hasCode, messageOf } from "../errors.ts";
import type { Reference } from "../oci/reference.ts";
import type { LockedBundle } from "../project/lockfile.ts";
import { findWorkspace, readState, type ScopeOptions, selectLocked } from "../project/workspace.ts";
import { type Session, settle } from "../session.ts";
import { claimedSigner, findSignatures } from "../trust/signatures.ts";
import type { TrustOptions } from "../trust/signer.ts";
import { type Artifact, readArtifact } from "./artifact.ts";
import { requireSuccessor } from "./lock-entry.ts";
import {
  lockedName,
  type ResolvedManifest,
  resolveBundle,
  trustFromOptions,
  verifyLocked,
  verifyResolved,
} from "./verified.ts";

export interface Opened {
  readonly artifact: Artifact;
  readonly resolved: ResolvedManifest;
  /** Whose signature was verified; null if nobody's. */
  readonly signer: string | null;
}

/**
 * A bundle by reference, checked against the signers of the flags, else of the lockfile's entry for that
 * repository, else of the policy. With none of those it is refused, or if trust is `optional`, read unverified.
 */
export async function openArtifact(
  session: Session,
  reference: Reference,
  options: TrustOptions & ScopeOptions,
  trustIs: "required" | "optional",
): Promise<Opened> {
  const { context } = session;
  const workspace = findWorkspace(options, context);
  const name = lockedName(workspace, reference.repository, context.cwd);
  const asked = await trustFromOptions(options, session);
  const isAsked = asked.signers.length > 0 || asked.unsigned;
  const entries = isAsked
    ? []
    : [...readState(workspace, context).lock.bundles].filter(([, { repository }]) => repository === name);
  const locked = entries[0]?.[1];
  const resolved = await resolveBundle(session, reference);
  const verifying = async (): Promise<Opened> => {
    const verified = await verifyResolved(session, resolved, name, locked ?? asked);
    const { artifact, signer } = verified;
    const [key, entry] = entries.find(([key, one]) => (one.name ?? key) === artifact.index.name) ?? entries[0] ?? [];
    // Trust that comes from the lockfile comes with its name and version.
    if (key && entry && trustIs === "required") requireSuccessor(key, entry, resolved.tag ?? entry.wanted, artifact);
    return { artifact, resolved, signer };
  };
  if (trustIs === "required" || asked.signers.length > 0 || options.policy) return verifying();

  const unverified = async (): Promise<Opened> => ({
    artifact: await readArtifact(resolved.repository, resolved.manifest, session),
    resolved,
    signer: null,
  });
  if (!locked && !(await session.policy())) return unverified();
  // Looking at what a new signer published is what these commands are for.
  return verifying().catch((error: unknown) => {
    if (!hasCode(error, "unsigned", "untrusted-signer", "policy-denied")) throw error;
    context.warn(`${messageOf(error)}; \`pull\` would refuse it`);
    return unverified();
  });
}

/** Who the signatures say made them. Nothing here is verified. */
export async function claimedSigners({
  repository,
  manifest,
}: ResolvedManifest): Promise<{ description: string; flags: string }[]> {
  const claims = new Map<string, { description: string; flags: string }>();
  for await (const signature of findSignatures(await repository.target(), manifest.descriptor.digest, [])) {
    const claim = claimedSigner(signature);
    claims.set(claim.description, claim);
  }
  return [...claims.values()];
}

export interface LockedArtifact {
  readonly name: string;
  readonly locked: LockedBundle;
  readonly artifact: Artifact;
  /** Cut to the locked subset of skills. */
  readonly index: BundleIndex;
}

/** Every bundle of the lockfile, verified. */
export function lockedBundles(session: Session, options: ScopeOptions): Promise<LockedArtifact[]> {
  const workspace = findWorkspace(options, session.context);
  return settle(
    selectLocked(workspace, readState(workspace, session.context)).map(async ([name, locked]) => {
      const { artifact } = await verifyLocked(session, workspace, name, locked);
      return { name, locked, artifact, index: selectParts(artifact.index, locked) };
    }),
  );
}
