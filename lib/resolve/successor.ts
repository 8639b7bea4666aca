import { SkillociError } from "../errors.ts";
import type { Locator, LockedBundle } from "../project/lockfile.ts";
import type { Workspace } from "../project/workspace.ts";
import type { Session } from "../session.ts";
import { knownDeprecation } from "./deprecation.ts";
import type { GitOptions, ResolvedEntry } from "./lock-entry.ts";
import { entryOf, withServersPinned } from "./locking.ts";
import { isRevokedEntry } from "./policy/revoked.ts";
import { resolverFor } from "./resolver.ts";
import { isOlder } from "./wanted.ts";

interface SuccessorOptions extends Pick<GitOptions, "allowUnpinned"> {
  /** Take the highest stable version, whatever the entry wants. */
  readonly latest?: boolean;
}

/** What a lockfile entry wants by now, if that is something else. */
export async function successorOf(
  session: Session,
  workspace: Workspace,
  name: string,
  earlier: LockedBundle,
  { latest = false, allowUnpinned }: SuccessorOptions,
): Promise<ResolvedEntry | undefined> {
  const resolver = await resolverFor(session, workspace, earlier.repository);
  const found = await resolver.follow(earlier, latest);
  const { digest, commit, marketplace } = found.locator;
  const isSame = (await found.isLockedAs?.(earlier)) ?? digest === earlier.digest;
  const leftOut = ({ serverPins = {} }: Locator): number => Object.values(serverPins).filter((pin) => !pin).length;
  if (isSame && leftOut(earlier) === 0) return undefined;
  const mayGoBack =
    (await isRevokedEntry(session, resolver, earlier)) || (await knownDeprecation(session, earlier)) !== undefined;
  // The locked version may be a pre-release, above every stable one.
  if (latest && !mayGoBack && isOlder(found.tag, earlier.version)) return undefined;
  const pinned = await withServersPinned(session, workspace, found, earlier, { allowUnpinned });
  if (isSame && leftOut(pinned.locator) === leftOut(earlier)) return undefined;
  const verified = await pinned.verify(earlier, true);
  const { version } = verified.artifact.index;
  // On a branch, the version is only what a manifest says today.
  if (!mayGoBack && (found.tag || !commit) && isOlder(version, earlier.version)) {
    const [repository, mark] = [marketplace?.repository ?? earlier.repository, commit ? "#" : ":"];
    throw new SkillociError(
      "digest-mismatch",
      `${repository}${mark}${earlier.wanted} now gives ${version}, which is older than the locked ${earlier.version}`,
      {
        advice: (command) =>
          `Ask the publisher why. To go back on purpose, run ${command("pull", `${repository}${mark}${commit ? found.tag : version}`)}.`,
      },
    );
  }
  return entryOf(session, workspace, { name, found: pinned, verified, trust: earlier, earlier }, {});
}
