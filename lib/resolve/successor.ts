import { SkillociError } from "../errors.ts";
import { versionOfTag } from "../oci/versions.ts";
import type { LockedBundle } from "../project/lockfile.ts";
import type { Workspace } from "../project/workspace.ts";
import type { Session } from "../session.ts";
import { entryOf, type ResolvedEntry } from "./lock-entry.ts";
import { resolveBundle, verifyResolved } from "./verified.ts";
import { isOlder, wantedReference } from "./wanted.ts";

/** What a lockfile entry wants by now, if that is something else. */
export async function successorOf(
  session: Session,
  workspace: Workspace,
  name: string,
  earlier: LockedBundle,
  latest = false,
): Promise<ResolvedEntry | undefined> {
  const wanted = wantedReference(workspace, earlier);
  const resolved = await resolveBundle(session, latest ? { repository: wanted.repository } : wanted);
  if (resolved.manifest.descriptor.digest === earlier.digest) return undefined;
  // The locked version may be a pre-release, above every stable one.
  if (latest && isOlder(resolved.tag, earlier.version)) return undefined;
  resolved.repository.prefetch(resolved.manifest);
  const verified = await verifyResolved(session, resolved, earlier.repository, earlier);
  const { version } = verified.artifact.index;
  if (isOlder(version, earlier.version)) {
    throw new SkillociError(
      "digest-mismatch",
      `${earlier.repository}:${earlier.wanted} now gives ${version}, which is older than the locked ${earlier.version}`,
      {
        hint: `Ask the publisher why. To go back on purpose, run \`skilloci pull ${earlier.repository}:${version}\`.`,
      },
    );
  }
  const moved = wanted.range ? `^${versionOfTag(resolved.tag ?? "")}` : resolved.tag;
  return entryOf(name, { ...earlier, wanted: (latest && moved) || earlier.wanted }, earlier, verified, earlier);
}
