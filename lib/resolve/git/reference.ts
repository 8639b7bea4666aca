import type { BundleIndex } from "../../bundle/model.ts";
import { SkillociError } from "../../errors.ts";
import type { Checkout } from "../../git/checkout.ts";
import type { GitReference } from "../../git/reference.ts";
import { resolveRef } from "../../git/refs.ts";
import type { Session } from "../../session.ts";
import { defined } from "../../support/values.ts";
import { RevokedError } from "../../trust/policy/revocation.ts";
import { isPassedOver, type UnverifiedVersion } from "../policy/revoked.ts";
import { chooseEntry, type PluginOptions, referenceOf, requireFolder } from "./marketplace.ts";
import { archiveIn, checkoutOf, requireAllowed, type Snapshot, snapshotOf } from "./snapshot.ts";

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
  const { ref, path, revisions } = await resolveRef(reference, session.context);
  const resolveFrom = async (position: number, choice: PluginOptions): Promise<ResolvedSnapshot> => {
    const revision = revisions[position] ?? revisions[0];
    const snapshot = await pluginIn(session, await checkoutOf(session, reference, revision), path, choice);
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
  checkout: Checkout,
  path: string | undefined,
  options: PluginOptions,
): Promise<Snapshot> {
  const entry = await chooseEntry(checkout, path, options, session.context);
  if (Array.isArray(entry)) return { ...snapshotOf(checkout, { path }), plugins: entry };
  if (entry.folder !== undefined) return snapshotOf(checkout, { path, plugin: entry.name });
  const marketplace = defined({ repository: checkout.remote.repository, commit: checkout.commit, path });
  const unpacked = await archiveIn(session, checkout, entry);
  if (unpacked) return snapshotOf(unpacked, { plugin: entry.name, marketplace }, entry);
  const reference = referenceOf(entry, checkout.remote);
  await requireAllowed(session, reference);
  const { revisions, path: inner } = await resolveRef(reference, session.context);
  const elsewhere = await checkoutOf(session, reference, revisions[0]);
  requireFolder(elsewhere, inner ?? ".");
  return snapshotOf(elsewhere, { path: inner, plugin: entry.name, marketplace }, entry);
}
