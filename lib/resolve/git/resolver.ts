import { SkillociError } from "../../errors.ts";
import { type GitReference, isRange, parseGitReference, parseRepository, withRef } from "../../git/reference.ts";
import { versionOfTag } from "../../oci/versions.ts";
import type { Locator, LockedBundle } from "../../project/lockfile.ts";
import type { Session } from "../../session.ts";
import type { Source } from "../../source/read.ts";
import { defined } from "../../support/values.ts";
import { applyPolicy } from "../../trust/policy/policy.ts";
import { revokesAnything } from "../../trust/policy/revocation.ts";
import type { Artifact } from "../artifact.ts";
import { firstUnrevoked } from "../policy/revoked.ts";
import type { Resolution, Resolver } from "../resolver.ts";
import { admit, checkSignature, type Verified } from "../signature.ts";
import type { Trust } from "../verified.ts";
import {
  artifactOf,
  type ParsedSnapshot,
  parsedSnapshotOf,
  parsedSnapshotRecord,
  storedParsedSnapshot,
} from "./artifact.ts";
import type { PluginOptions } from "./marketplace.ts";
import type { Snapshot } from "./snapshot.ts";

interface GitArtifact {
  readonly artifact: Artifact;
  readonly parsed: ParsedSnapshot;
}

/** Git repositories. What is installed already is checked without git, and without the code that reads sources. */
export function gitResolver(session: Session): Resolver {
  return {
    resolve: (text, options) => resolveInGit(session, parseGitReference(text), options),

    async follow(locked, latest) {
      const reference = wantedReference(locked);
      const followsVersions = isRange(locked.wanted) || versionOfTag(locked.wanted) !== undefined;
      const ref = latest && followsVersions ? ">=0" : reference.ref;
      const found = await resolveInGit(session, { ...reference, ref }, lockedPlugin(locked));
      const moved = isRange(locked.wanted) ? `^${versionOfTag(found.tag ?? "")}` : found.tag;
      return { ...found, wanted: (latest && followsVersions && moved) || locked.wanted };
    },

    async survey(locked) {
      const reference = wantedReference(locked);
      await (await import("./snapshot.ts")).requireAllowed(session, reference);
      const { listTags, resolveRef } = await import("../../git/refs.ts");
      const { wanted, marketplace } = locked;
      if (isRange(wanted) || versionOfTag(wanted)) {
        const { gitVersion, resolveSnapshot } = await import("./reference.ts");
        const open = async ({ tag }: { readonly tag: string }) =>
          gitVersion(session, (await resolveSnapshot(session, withRef(reference, tag), lockedPlugin(locked))).snapshot);
        return {
          tags: await listTags(reference, session.context),
          range: isRange(wanted) ? wanted : undefined,
          firstAllowed: revokesAnything((await session.loadedPolicy()).files)
            ? (versions) => firstUnrevoked(session, versions, open)
            : undefined,
        };
      }
      // A plugin that lives elsewhere can move while its marketplace stands still.
      const { commit } = marketplace
        ? (await resolveInGit(session, reference, { plugin: locked.plugin })).locator
        : (await resolveRef(reference, session.context)).revisions[0];
      return { tags: [], moved: locked.commit?.startsWith(commit ?? "") ? undefined : commit };
    },

    async verifyLocked(_name, locked) {
      if (locked.marketplace) applyPolicy(await session.policy(), { ...locked, ...locked.marketplace });
      return verify(session, locked, locked, () => readLocked(session, locked, locked.version));
    },

    async lockedVersion(locked) {
      const { contentsIfReadable } = await import("./reference.ts");
      const read = async () => (await readLocked(session, locked)).artifact.index;
      return { digest: locked.digest, contents: () => contentsIfReadable(read()) };
    },

    requireSignedBy: ({ repository }) => Promise.reject(neverSigned(repository)),
    readLocked: async (locator) => (await readLocked(session, locator)).artifact,
  };
}

async function resolveInGit(session: Session, reference: GitReference, options: PluginOptions): Promise<Resolution> {
  const { resolveSnapshot } = await import("./reference.ts");
  const { snapshot, wanted, tag } = await resolveSnapshot(session, reference, options);
  let parsed: ParsedSnapshot | undefined;
  let reading: Promise<Source> | undefined;
  const withPins = (pins: Locator["serverPins"]): Resolution => {
    const locator = defined({ ...snapshot.locator, serverPins: pins });
    const read = async (): Promise<GitArtifact> => {
      reading ??= import("../compose.ts").then(({ readSnapshot }) => readSnapshot(session, snapshot));
      const { bundle, findings, isUnnamed } = await reading;
      // Other projects of this user may depend on the stored one, so it is not replaced.
      parsed ??= storedParsedSnapshot(session, locator) ?? parsedSnapshotOf(snapshot, bundle);
      const artifact = artifactOf(locator, parsed, versionOfTag(tag ?? ""), async () => snapshot);
      return { parsed, artifact: { ...artifact, findings, isUnnamed, plugins: snapshot.plugins } };
    };
    return {
      ...{ locator, wanted, tag, withPins },
      read: async () => (await read()).artifact,
      verify: (trust) => verify(session, locator, trust, read),
    };
  };
  return withPins(undefined);
}

async function verify(
  session: Session,
  locator: Locator,
  trust: Trust,
  read: () => Promise<GitArtifact>,
): Promise<Verified> {
  const { repository, digest } = locator;
  if (trust.signers?.length || trust.signersFromPolicy) throw neverSigned(repository);
  const noSignatures = { target: () => Promise.reject(neverSigned(repository)) };
  const verdict = await checkSignature(session, noSignatures, { repository, digest, unsigned: true }, []);
  const { artifact, parsed } = await read();
  const verified = await admit(session, artifact, verdict);
  return { ...verified, records: new Map([...verified.records, ...parsedSnapshotRecord(session, locator, parsed)]) };
}

/** Nothing that lint finds stops a locked bundle: a later skilloci may be stricter than the one that locked it. */
async function readLocked(session: Session, locator: Locator, version?: string): Promise<GitArtifact> {
  const fetch = async (): Promise<Snapshot> => (await import("./snapshot.ts")).fetchSnapshot(session, locator);
  let parsed = storedParsedSnapshot(session, locator);
  // An entry whose folder or plugin was edited no longer matches its digest, as fetching it will show.
  if (!parsed || (locator.commit && (parsed.path !== locator.path || parsed.plugin !== locator.plugin))) {
    const snapshot = await fetch();
    parsed = parsedSnapshotOf(snapshot, (await (await import("../compose.ts")).readSnapshot(session, snapshot)).bundle);
  }
  return { parsed, artifact: artifactOf(locator, parsed, version, fetch) };
}

function lockedPlugin({ plugin }: LockedBundle): PluginOptions {
  return { plugin, prefersWhole: plugin === undefined };
}

function wantedReference({ marketplace, wanted, ...own }: LockedBundle): GitReference {
  const { repository, path } = marketplace ?? own;
  return withRef({ ...parseRepository(repository), path }, wanted);
}

function neverSigned(repository: string): SkillociError {
  return new SkillociError("unsigned", `${repository} is a git source, so it has no signature to check`, {
    hint: "Leave out the signer and pass --allow-unsigned, or ask its author for a signed bundle.",
  });
}
