import { relative, resolve, sep } from "node:path";
import { localPathOf, parseReference, type Reference } from "../oci/reference.ts";
import type { FetchedManifest } from "../oci/target.ts";
import type { LockedBundle } from "../project/lockfile.ts";
import type { Workspace } from "../project/workspace.ts";
import type { Session } from "../session.ts";
import { applyPolicy, type TrustRequest } from "../trust/policy/policy.ts";
import { type Signer, signersFromOptions, type TrustOptions } from "../trust/signer.ts";
import { Repository, readArtifact, requireSame } from "./artifact.ts";
import { findDeprecation } from "./deprecation.ts";
import { requirePatchesAllowed } from "./policy/patches.ts";
import { resolverFor, type TrustFor } from "./resolver.ts";
import { admit, checkSignature, type Verified } from "./signature.ts";

export interface ResolvedManifest {
  readonly repository: Repository;
  readonly manifest: FetchedManifest;
  readonly tag?: string;
}

export type Trust = Pick<TrustRequest, "signers" | "unsigned" | "signersFromPolicy">;

export async function trustFromOptions(options: TrustOptions, session: Session): Promise<Required<Trust>> {
  const signers = await signersFromOptions(options, session.context);
  return {
    signers,
    unsigned: signers.length === 0 && options.allowUnsigned === true,
    signersFromPolicy: options.signersFromPolicy === true,
  };
}

/** Whether the flags say whom to trust. */
export function isAsked({ signers = [], unsigned, signersFromPolicy }: Trust): boolean {
  return signers.length > 0 || unsigned === true || signersFromPolicy === true;
}

/** The signers of the flags, else those of the lockfile's entry for that repository, else the policy's. */
export function trustAmong(asked: Trust, entries: () => Iterable<LockedBundle>): TrustFor {
  return (repository) =>
    (isAsked(asked) ? undefined : [...entries()].find((one) => one.repository === repository)) ?? asked;
}

/** `trust` says whose deprecations a range obeys. */
export async function resolveBundle(
  session: Session,
  reference: Reference,
  trust?: Omit<TrustRequest, "digest">,
): Promise<ResolvedManifest> {
  const repository = new Repository(reference.repository, session);
  if (reference.digest)
    return { repository, manifest: await repository.manifest(reference.digest), tag: reference.tag };
  const { resolveUnrevoked } = await import("./policy/versions.ts");
  return { repository, ...(await resolveUnrevoked(session, repository, reference, trust)) };
}

/** Checks what a reference led to. `name` is the repository as the lockfile and the policy know it. */
export async function verifyResolved(
  session: Session,
  resolved: ResolvedManifest,
  name: string,
  trust: Trust,
): Promise<Verified> {
  const { repository, manifest, tag = "" } = resolved;
  const request = { ...trust, repository: name, digest: manifest.descriptor.digest };
  // A digest that the store holds needs no request.
  const learning =
    tag || !repository.stored(request.digest) ? findDeprecation(session, repository, request) : undefined;
  const [verdict] = await Promise.all([checkSignature(session, repository, request, []), learning]);
  const artifact = await readArtifact(repository, manifest, session);
  const { versionOfTag } = await import("../oci/versions.ts");
  const { version } = artifact.index;
  // Other tools' formats need not carry a version.
  if (artifact.format !== "foreign" || version !== undefined) {
    const hint = "The registry may be serving another release under this tag. Tell the publisher.";
    requireSame("version", version && (versionOfTag(version) ?? version), versionOfTag(tag), `${name}:${tag}`, {
      hint,
    });
  }
  return admit(session, artifact, verdict);
}

export async function verifyLocked(
  session: Session,
  workspace: Workspace,
  name: string,
  locked: LockedBundle,
  prefetch = false,
): Promise<Verified> {
  // A policy's refusal comes before any request to a host that the lockfile names.
  requirePatchesAllowed(applyPolicy(await session.policy(), locked).rules ?? [], locked);
  const verified = await (await resolverFor(session, workspace, locked.repository)).verifyLocked(
    name,
    locked,
    prefetch,
  );
  if (!locked.patches) return verified;
  const { lockedPatches, withPatches } = await import("./patches/locked.ts");
  return (await withPatches(session, { name, locked, verified }, lockedPatches(session, workspace, name, locked)))
    .verified;
}

/** A signer named by flags is a further demand on a locked bundle, never a way around the lockfile. */
export async function requireAlsoSignedBy(
  session: Session,
  workspace: Workspace,
  locked: LockedBundle,
  signers: readonly Signer[],
): Promise<void> {
  if (signers.length === 0) return;
  await (await resolverFor(session, workspace, locked.repository)).requireSignedBy(locked, signers);
}

/** Where a locked repository is. A layout's path is relative to the lockfile. */
export function placeOf(workspace: Workspace, repository: string): string {
  const local = localPathOf(repository);
  return local ? `${local.scheme}:${resolve(workspace.folder, local.path)}` : parseReference(repository).repository;
}

/** The reverse of `placeOf`, for a repository that the user typed. */
export function lockedName(workspace: Workspace, repository: string, cwd: string): string {
  const local = localPathOf(repository);
  if (!local) return repository;
  return `${local.scheme}:${relative(workspace.folder, resolve(cwd, local.path)).replaceAll(sep, "/") || "."}`;
}
