import type { BundleIndex } from "../../bundle/model.ts";
import { SkillociError } from "../../errors.ts";
import type { GitReference, GitRemote } from "../../git/reference.ts";
import { type Revision, resolveRef } from "../../git/refs.ts";
import type { Session } from "../../session.ts";
import { defined } from "../../support/values.ts";
import { RevokedError } from "../../trust/policy/revocation.ts";
import { isPassedOver, type UnverifiedVersion } from "../policy/revoked.ts";
import { chooseEntry, entryNamed, type PluginOptions, referenceOf, requireFolder } from "./marketplace.ts";
import {
  archiveIn,
  checkoutOf,
  listsIn,
  localPlugin,
  requireAllowed,
  type Snapshot,
  snapshotAt,
  snapshotOf,
} from "./snapshot.ts";

export interface ResolvedSnapshot {
  readonly snapshot: Snapshot;
  /** The branch, tag, commit or range that was asked for. */
  readonly wanted: string;
  readonly tag?: string;
}

/** What a git reference leads to now. A range passes over revoked versions, unless it has no other. */
export async function resolveSnapshot(
  session: Session,
  reference: GitReference,
  options: PluginOptions,
): Promise<ResolvedSnapshot> {
  await requireAllowed(session, reference);
  const { ref, path, revisions } = await resolveRef(reference, session.context, options.plugin);
  const resolveFrom = async (position: number, choice: PluginOptions): Promise<ResolvedSnapshot> => {
    const revision = revisions[position] ?? revisions[0];
    const snapshot = await asRevoked(session, await pluginIn(session, reference, revision, path, choice));
    const label = `${reference.repository}#${revision.tag}`;
    if (position + 1 < revisions.length && (await isPassedOver(session, label, gitVersion(session, snapshot))))
      return resolveFrom(position + 1, { plugin: snapshot.locator.plugin });
    return { snapshot, wanted: ref, tag: revision.tag };
  };
  return resolveFrom(0, options);
}

export function gitVersion(session: Session, snapshot: Snapshot): UnverifiedVersion {
  const read = async () => (await (await import("../compose.ts")).readSnapshot(session, snapshot)).bundle;
  return { digest: snapshot.locator.digest, contents: () => contentsIfReadable(read()) };
}

/** What is wrong with a version, other than a revocation, is reported when that version is installed. */
export function contentsIfReadable(bundle: Promise<BundleIndex>): ReturnType<UnverifiedVersion["contents"]> {
  return bundle.then(
    ({ origins, pins }) => ({ origins, pins }),
    (error: unknown) => {
      if (error instanceof RevokedError || !(error instanceof SkillociError)) throw error;
      return undefined;
    },
  );
}

/** Follows an entry that lives in another repository. */
async function pluginIn(
  session: Session,
  remote: GitRemote,
  revision: Revision,
  path: string | undefined,
  options: PluginOptions,
): Promise<Snapshot> {
  const { context } = session;
  let { plugin } = options;
  if (plugin === undefined) {
    const checkout = await checkoutOf(session, remote, revision, [path ?? "."]);
    const chosen = await chooseEntry(checkout, path, options, context);
    if (Array.isArray(chosen)) return { ...snapshotOf(checkout, { path }), plugins: chosen };
    plugin = chosen.name;
  }
  const lists = await checkoutOf(session, remote, revision, listsIn(path));
  const entry = entryNamed(lists, path, plugin, context);
  if (entry.folder !== undefined) return localPlugin(session, lists, path, entry);
  const marketplace = defined({ repository: remote.repository, commit: lists.commit, path });
  const unpacked = await archiveIn(session, lists, entry);
  if (unpacked) return { ...snapshotOf(unpacked, { plugin: entry.name, marketplace }, entry), entry };
  const reference = referenceOf(entry, remote);
  await requireAllowed(session, reference);
  const { revisions, path: inner } = await resolveRef(reference, context, entry.name);
  const elsewhere = await checkoutOf(session, reference, revisions[0], [inner ?? "."]);
  requireFolder(elsewhere, inner ?? ".");
  return { ...snapshotOf(elsewhere, { path: inner, plugin: entry.name, marketplace }, entry), entry };
}

/** A policy may have revoked these files by the digest that 0.2 gave them, and then that digest is theirs. */
async function asRevoked(session: Session, snapshot: Snapshot): Promise<Snapshot> {
  const { files } = await session.loadedPolicy();
  if (files.every(({ revokedDigests }) => revokedDigests.size === 0)) return snapshot;
  const whole = await snapshotAt(session, snapshot.locator, true);
  return files.some(({ revokedDigests }) => revokedDigests.has(whole.locator.digest)) ? whole : snapshot;
}
