import type { BundleIndex } from "../bundle/model.ts";
import { selectParts } from "../bundle/parts.ts";
import { hasCode, messageOf } from "../errors.ts";
import type { Locator, LockedBundle } from "../project/lockfile.ts";
import { findWorkspace, readState, type ScopeOptions, selectLocked, type Workspace } from "../project/workspace.ts";
import { type Session, settle } from "../session.ts";
import { claimedSigner, findSignatures } from "../trust/signatures.ts";
import type { TrustOptions } from "../trust/signer.ts";
import type { SignatureVerdict } from "../trust/verify.ts";
import { type Artifact, warnOfRequired } from "./artifact.ts";
import { refuseFolder } from "./folder-reference.ts";
import type { GitOptions } from "./lock-entry.ts";
import { requireSuccessor, withServersPinned } from "./locking.ts";
import { isSameSource, type Resolution, resolverFor } from "./resolver.ts";
import { isAsked, type ResolvedManifest, trustAmong, trustFromOptions, verifyLocked } from "./verified.ts";

export interface OpenedBundle {
  readonly artifact: Artifact;
  readonly locator: Locator;
  /** Absent for a git source. */
  readonly resolved?: ResolvedManifest;
  /** Whose signature was verified; null if nobody's. */
  readonly signer: string | null;
  /** Absent where it was read unverified. */
  readonly verdict?: SignatureVerdict;
}

type OpenBundleOptions = TrustOptions & ScopeOptions & GitOptions;
type TrustIs = "required" | "optional";

/**
 * A bundle by any kind of reference, checked against the signers of the flags, else of the lockfile's entry for it,
 * else of the policy. With none of those it is refused, or if trust is `optional`, read unverified.
 */
export async function openReference(
  session: Session,
  text: string,
  options: OpenBundleOptions,
  trustIs: TrustIs,
): Promise<OpenedBundle> {
  refuseFolder(text, session.context);
  const workspace = findWorkspace(options, session.context);
  const trustFor = trustAmong(await trustFromOptions(options, session), () =>
    readState(workspace, session.context).lock.bundles.values(),
  );
  const found = await (await resolverFor(session, workspace, text)).resolve(text, options, trustFor);
  const opened = await open(session, workspace, found, options, trustIs);
  warnOfRequired(opened.artifact, session);
  return opened;
}

async function open(
  session: Session,
  workspace: Workspace,
  found: Resolution,
  options: OpenBundleOptions,
  trustIs: TrustIs,
): Promise<OpenedBundle> {
  const { context } = session;
  const { locator, resolved } = found;
  const asked = await trustFromOptions(options, session);
  const entries = isAsked(asked)
    ? []
    : [...readState(workspace, context).lock.bundles].filter(([, entry]) => isSameSource(entry, locator));
  const locked = entries[0]?.[1];
  const verifying = async (): Promise<OpenedBundle> => {
    const whole = locked && { ...locked, skills: undefined, exclude: undefined };
    const pinned = trustIs === "required" ? await withServersPinned(session, workspace, found, whole, options) : found;
    const { artifact, signer, verdict } = await pinned.verify(locked ?? asked);
    const { index } = artifact;
    const [key, entry] = entries.find(([key, one]) => (one.name ?? key) === index.name) ?? entries[0] ?? [];
    // Trust that comes from the lockfile comes with its name and version.
    if (key && entry && trustIs === "required") requireSuccessor(key, entry, found.tag ?? entry.wanted, artifact);
    if (artifact.format === "git" && trustIs === "required") {
      const { requireConsent, requireSound } = await import("./git/checks.ts");
      const isLocked = entry?.digest === artifact.digest;
      requireSound(artifact, {}, context);
      if (!asked.unsigned && !isLocked) await requireConsent(session, locator, artifact, {}, options);
    }
    return { artifact, locator, resolved, signer, verdict };
  };
  if (trustIs === "required" || asked.signers.length > 0 || options.policy) return verifying();

  const unverified = async (): Promise<OpenedBundle> => ({
    artifact: await found.read(),
    locator,
    resolved,
    signer: null,
  });
  if (!locked && !(await session.policy())) return unverified();
  // These commands exist to look at what a new signer published, so that is no error here.
  return verifying().catch((error: unknown) => {
    if (!hasCode(error, "unsigned", "untrusted-signer", "policy-denied")) throw error;
    context.warn(`${messageOf(error)}; \`pull\` would refuse it`);
    return unverified();
  });
}

/** Who the signatures say made them. Nothing here is verified. */
export async function claimedSigners(
  resolved: ResolvedManifest | undefined,
): Promise<{ description: string; flags: string }[]> {
  if (!resolved) return [];
  const { repository, manifest } = resolved;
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
