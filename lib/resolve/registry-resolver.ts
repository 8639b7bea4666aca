import { setTimeout as sleep } from "node:timers/promises";
import { SkillociError } from "../errors.ts";
import { parseReference, type Reference } from "../oci/reference.ts";
import { versionOfTag } from "../oci/versions.ts";
import type { LockedBundle } from "../project/lockfile.ts";
import type { Workspace } from "../project/workspace.ts";
import type { Session } from "../session.ts";
import { DIGEST_PATTERN } from "../support/digest.ts";
import { Repository, readArtifact, requireSame } from "./artifact.ts";
import { findDeprecation } from "./deprecation.ts";
import { firstUnrevoked } from "./policy/revoked.ts";
import type { AvailableVersions, Resolution, Resolver, TrustFor } from "./resolver.ts";
import { admit, checkSignature } from "./signature.ts";
import { lockedName, placeOf, resolveBundle, verifyResolved } from "./verified.ts";

/** A locked bundle needs no list of referrers, so one that is slow must not hold it up. */
const NOTICE_PATIENCE_MS = 3000;
const RESTORE = "Restore the lockfile from version control, and find out who changed it.";

/** Registries, OCI layouts and OCI archives. */
export function registryResolver(session: Session, workspace: Workspace): Resolver {
  const open = (repository: string): Repository => new Repository(placeOf(workspace, repository), session);
  const wantedReference = ({ repository, wanted }: LockedBundle): Reference => {
    const place = placeOf(workspace, repository);
    return DIGEST_PATTERN.test(wanted) ? { repository: place, digest: wanted } : parseReference(`${place}:${wanted}`);
  };

  return {
    resolve(text, { plugin }, trustFor) {
      const reference = parseReference(text);
      if (plugin === undefined) return resolveInRegistry(session, workspace, reference, trustFor);
      throw new SkillociError("invalid-input", `${reference.repository} holds one bundle, not a marketplace`, {
        hint: "Leave out --plugin, which is for a git reference.",
      });
    },

    async follow(locked, latest) {
      const wanted = wantedReference(locked);
      const found = await resolveInRegistry(
        session,
        workspace,
        latest ? { repository: wanted.repository } : wanted,
        () => locked,
      );
      const moved = wanted.range ? found.wanted : found.tag;
      const locator = { ...found.locator, repository: locked.repository };
      return { ...found, locator, wanted: (latest && moved) || locked.wanted };
    },

    async survey(locked) {
      const { repository, range, tag } = wantedReference(locked);
      const target = await session.target(repository);
      const tags = await target.tags();
      const digest = tag && !versionOfTag(tag) ? (await target.resolve(tag))?.descriptor.digest : undefined;
      const moved = digest === locked.digest ? undefined : digest;
      const { registryVersion } = await import("./policy/versions.ts");
      const deprecationOf = (digest: string) =>
        findDeprecation(session, open(locked.repository), { ...locked, digest });
      const firstAllowed: AvailableVersions["firstAllowed"] = (versions) =>
        firstUnrevoked(session, versions, async ({ tag }) => {
          const manifest = await target.resolve(tag);
          const isOffered = manifest && !(await deprecationOf(manifest.descriptor.digest));
          return isOffered ? registryVersion(session, open(locked.repository), manifest) : undefined;
        });
      return { tags, range, moved, firstAllowed, deprecated: await deprecationOf(locked.digest) };
    },

    async verifyLocked(name, locked, prefetch) {
      const repository = open(locked.repository);
      const checking = checkSignature(session, repository, locked, locked.signatures);
      checking.catch(() => {});
      // Only beside the first download, so that it costs no round trip of its own.
      const learning = repository.stored(locked.digest) ? undefined : findDeprecation(session, repository, locked);
      learning?.catch(() => {});
      const manifest = await repository.manifest(locked.digest);
      if (prefetch) repository.prefetch(manifest);
      const verdict = await checking;
      const artifact = await readArtifact(repository, manifest, session);
      requireSame("name", artifact.index.name, locked.name ?? name, `${name} in the lockfile`, { hint: RESTORE });
      requireSame("version", artifact.index.version, locked.version, `${name} in the lockfile`, { hint: RESTORE });
      const verified = await admit(session, artifact, verdict);
      if (learning) await Promise.race([learning, sleep(NOTICE_PATIENCE_MS, undefined, { ref: false })]);
      return verified;
    },

    async requireSignedBy({ repository, digest, signatures }, signers) {
      await checkSignature(session, open(repository), { repository, digest, signers }, signatures);
    },

    async lockedVersion({ repository: name, digest }) {
      const repository = open(name);
      const { registryVersion } = await import("./policy/versions.ts");
      return registryVersion(session, repository, await repository.manifest(digest));
    },

    async readLocked({ repository: name, digest }) {
      const repository = open(name);
      return readArtifact(repository, await repository.manifest(digest), session);
    },
  };
}

async function resolveInRegistry(
  session: Session,
  workspace: Workspace,
  reference: Reference,
  trustFor?: TrustFor,
): Promise<Resolution & Required<Pick<Resolution, "resolved">>> {
  const name = lockedName(workspace, reference.repository, session.context.cwd);
  const resolved = await resolveBundle(session, reference, trustFor && { ...trustFor(name), repository: name });
  const { repository, manifest, tag } = resolved;
  const version = versionOfTag(tag ?? "");
  return {
    locator: { repository: name, digest: manifest.descriptor.digest },
    wanted: reference.range ?? reference.tag ?? reference.digest ?? (version ? `^${version}` : tag),
    tag,
    resolved,
    read: () => readArtifact(repository, manifest, session),
    verify(trust, prefetch) {
      if (prefetch) repository.prefetch(manifest);
      return verifyResolved(session, resolved, name, trust);
    },
  };
}
