import type { Bundle } from "../../bundle/model.ts";
import { SkillociError } from "../../errors.ts";
import { type GitReference, isRange, parseGitReference, parseRepository, withRef } from "../../git/reference.ts";
import { prefixFor, splitTag, tagsAfter } from "../../git/tags.ts";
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
      const series = latest ? await seriesOf(session, locked) : undefined;
      if (!series) return { ...(await resolveInGit(session, reference, lockedPlugin(locked))), wanted: locked.wanted };
      const found = await resolveInGit(
        session,
        { ...reference, ref: ">=0", tagPrefix: series.prefix },
        lockedPlugin(locked),
      );
      return { ...found, wanted: isRange(locked.wanted) ? `^${splitTag(found.tag)?.version}` : found.tag };
    },

    async survey(locked) {
      const reference = wantedReference(locked);
      await (await import("./snapshot.ts")).requireAllowed(session, reference);
      const series = await seriesOf(session, locked);
      if (series) {
        const { gitVersion, resolveSnapshot } = await import("./reference.ts");
        const open = async ({ tag }: { readonly tag: string }) =>
          gitVersion(
            session,
            (await resolveSnapshot(session, withRef(reference, series.prefix + tag), lockedPlugin(locked))).snapshot,
          );
        return {
          tags: series.tags,
          range: isRange(locked.wanted) ? locked.wanted : undefined,
          firstAllowed: revokesAnything((await session.loadedPolicy()).files)
            ? (versions) => firstUnrevoked(session, versions, open)
            : undefined,
        };
      }
      const { commit } = (await (await import("../../git/refs.ts")).resolveRef(reference, session.context))
        .revisions[0];
      // A plugin that lives elsewhere can move while its marketplace stands still.
      if (!locked.marketplace && locked.commit?.startsWith(commit)) return { tags: [] };
      if ((locked.path ?? locked.plugin) === undefined) return { tags: [], moved: commit };
      const found = await resolveInGit(session, reference, lockedPlugin(locked));
      return { tags: [], moved: (await found.isLockedAs?.(locked)) ? undefined : found.locator.commit };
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
      const artifact = artifactOf(locator, parsed, splitTag(tag)?.version, async () => snapshot, bundle);
      return { parsed, artifact: { ...artifact, findings, isUnnamed, plugins: snapshot.plugins } };
    };
    return {
      ...{ locator, wanted, tag, withPins },
      read: async () => (await read()).artifact,
      isLockedAs: async (locked) => (await import("./unchanged.ts")).isLockedAs(session, snapshot, tag, locked),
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
  let source: Bundle | undefined;
  // An entry whose folder or plugin was edited no longer matches its digest, as fetching it will show.
  if (!parsed || (locator.commit && (parsed.path !== locator.path || parsed.plugin !== locator.plugin))) {
    const snapshot = await fetch();
    source = (await (await import("../compose.ts")).readSnapshot(session, snapshot)).bundle;
    parsed = parsedSnapshotOf(snapshot, source);
  }
  return { parsed, artifact: artifactOf(locator, parsed, version, fetch, source) };
}

/** The version tags that an entry chooses from, without their prefix. Undefined if it follows a branch or a commit. */
async function seriesOf(
  session: Session,
  locked: LockedBundle,
): Promise<{ prefix: string; tags: string[] } | undefined> {
  const [reference, own] = [wantedReference(locked), splitTag(locked.wanted)];
  if (!own && !isRange(locked.wanted)) return undefined;
  await (await import("./snapshot.ts")).requireAllowed(session, reference);
  const tags = await (await import("../../git/refs.ts")).listTags(reference, session.context);
  // A branch may be called release-1.2.0.
  if (own?.prefix && !tags.includes(locked.wanted)) return undefined;
  const prefix = own?.prefix ?? prefixFor(tags, reference, locked.plugin);
  return { prefix, tags: tagsAfter(prefix, tags) };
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
