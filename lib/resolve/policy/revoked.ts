// The one revocation check for choosing a version, in a registry or in git.
import type { LockedBundle } from "../../project/lockfile.ts";
import type { Session } from "../../session.ts";
import { type Revocable, RevokedError, revocationOf, revokesAnything } from "../../trust/policy/revocation.ts";
import type { Resolver } from "../resolver.ts";

/** A version that nobody has vouched for yet. What it says of itself can only make it be passed over. */
export interface UnverifiedVersion {
  readonly digest: string;
  contents(): Promise<Pick<Revocable, "origins" | "pins"> | undefined>;
  signers?(): Promise<Revocable["signers"]>;
}

/** Why it is revoked, in words that follow its name. `open` is called only if the policy revokes anything. */
async function revocationOfVersion(
  session: Session,
  open: () => UnverifiedVersion | Promise<UnverifiedVersion>,
): Promise<string | undefined> {
  const { files: policy } = await session.loadedPolicy();
  if (!revokesAnything(policy)) return undefined;
  const { digest, contents, signers } = await open();
  try {
    return (
      revocationOf(policy, { digest }) ??
      revocationOf(policy, (await contents()) ?? {}) ??
      revocationOf(policy, { signers: await signers?.() })
    );
  } catch (error) {
    // A git source is composed as it is read, which stops at a revoked source.
    if (error instanceof RevokedError) return `is built from a revoked source (${error.message})`;
    throw error;
  }
}

/** Whether a range skips this version. If so, the user is told. */
export async function isPassedOver(session: Session, label: string, version: UnverifiedVersion): Promise<boolean> {
  const reason = await revocationOfVersion(session, () => version);
  if (reason) session.context.warn(`${label} ${reason}, so it was passed over`);
  return reason !== undefined;
}

/** Whether an update may go back from this entry to an older version. */
export async function isRevokedEntry(session: Session, resolver: Resolver, locked: LockedBundle): Promise<boolean> {
  const { files: policy } = await session.loadedPolicy();
  const reason =
    revocationOf(policy, locked) ?? (await revocationOfVersion(session, () => resolver.lockedVersion(locked)));
  return reason !== undefined;
}

export async function firstUnrevoked<Version>(
  session: Session,
  versions: readonly Version[],
  open: (version: Version) => Promise<UnverifiedVersion | undefined>,
): Promise<Version | undefined> {
  for (const version of versions) {
    const opened = await open(version);
    if (opened && !(await revocationOfVersion(session, () => opened))) return version;
  }
  return undefined;
}
