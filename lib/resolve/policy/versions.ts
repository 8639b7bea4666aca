import { layoutOf } from "../../bundle/layout.ts";
import { isGit } from "../../git/name.ts";
import { isIndex, parseManifest } from "../../oci/manifest.ts";
import type { Reference } from "../../oci/reference.ts";
import type { FetchedManifest, Resolved } from "../../oci/target.ts";
import { resolveReference } from "../../oci/versions.ts";
import type { LockedBundle } from "../../project/lockfile.ts";
import type { Workspace } from "../../project/workspace.ts";
import type { Session } from "../../session.ts";
import { checkSigner, contentApproving } from "../../trust/check.ts";
import type { Policy } from "../../trust/policy/policy.ts";
import { revocationOf, revokedSigners, revokesAnything } from "../../trust/policy/revocation.ts";
import { findSignatures } from "../../trust/signatures.ts";
import { Repository, readArtifact } from "../artifact.ts";
import { placeOf } from "../verified.ts";

/** Like `resolveReference`, but a range passes over revoked versions. */
export async function resolveUnrevoked(
  session: Session,
  repository: Repository,
  reference: Reference,
): Promise<Resolved> {
  const target = await repository.target();
  if (!revokesAnything((await session.loadedPolicy()).files)) return resolveReference(target, reference);
  return resolveReference(target, reference, async ({ manifest, tag }) => {
    const reason = await revocationOfVersion(session, repository, manifest);
    if (reason) session.context.warn(`${repository.name}:${tag} ${reason}, so it was passed over`);
    return reason !== undefined;
  });
}

/** The first of these versions that is not revoked. */
export async function firstUnrevoked<Version extends { readonly tag: string }>(
  session: Session,
  repository: Repository,
  versions: readonly Version[],
): Promise<Version | undefined> {
  if (!revokesAnything((await session.loadedPolicy()).files)) return versions[0];
  for (const version of versions) {
    const manifest = await (await repository.target()).resolve(version.tag);
    if (manifest && !(await revocationOfVersion(session, repository, manifest))) return version;
  }
  return undefined;
}

/** Whether an update may go back from this entry to an older version. */
export async function isRevokedEntry(session: Session, workspace: Workspace, locked: LockedBundle): Promise<boolean> {
  const { files: policy } = await session.loadedPolicy();
  if (!revokesAnything(policy)) return false;
  if (revocationOf(policy, locked)) return true;
  if (isGit(locked.repository)) return false;
  const repository = new Repository(placeOf(workspace, locked.repository), session);
  return (await revocationOfVersion(session, repository, await repository.manifest(locked.digest))) !== undefined;
}

/** It reads what nobody has vouched for yet, which can only make a version be passed over. */
async function revocationOfVersion(
  session: Session,
  repository: Repository,
  manifest: FetchedManifest,
): Promise<string | undefined> {
  const { files: policy } = await session.loadedPolicy();
  const { digest } = manifest.descriptor;
  const direct = revocationOf(policy, { digest });
  if (direct) return direct;
  const isOurs = !isIndex(manifest) && layoutOf(parseManifest(manifest)) !== undefined;
  const origins = isOurs ? (await readArtifact(repository, manifest, session)).index.origins : undefined;
  return revocationOf(policy, { origins }) ?? revocationOfSigners(policy, repository, digest);
}

/** A version that someone else signed too may still be acceptable. */
async function revocationOfSigners(
  policy: Policy,
  repository: Repository,
  digest: string,
): Promise<string | undefined> {
  const revoked = revokedSigners(policy);
  if (revoked.length === 0) return undefined;
  const signers = [];
  for await (const signature of findSignatures(await repository.target(), digest, [])) {
    const content = contentApproving(digest, signature);
    if (typeof content === "string") continue;
    const checks = await Promise.all(revoked.map((signer) => checkSigner(signer, signature, content)));
    const signer = revoked.find((_, position) => checks[position]?.valid);
    if (!signer) return undefined;
    signers.push(signer);
  }
  return revocationOf(policy, { signers });
}
