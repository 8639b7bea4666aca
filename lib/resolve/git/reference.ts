import type { Checkout } from "../../git/checkout.ts";
import type { GitReference } from "../../git/reference.ts";
import { resolveRef } from "../../git/refs.ts";
import type { Session } from "../../session.ts";
import { defined } from "../../support/values.ts";
import { revocationOf } from "../../trust/policy/revocation.ts";
import { chooseEntry, type PluginOptions, referenceOf, requireFolder } from "./marketplace.ts";
import { checkoutOf, requireAllowed, type Snapshot, snapshotOf } from "./snapshot.ts";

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
    const { digest, plugin } = snapshot.locator;
    const isPassedOver = position + 1 < revisions.length && revocationOf(await session.policy(), { digest });
    return isPassedOver ? resolveFrom(position + 1, { plugin }) : { snapshot, wanted: ref, tag: revision.tag };
  };
  return resolveFrom(0, options);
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
  const reference = referenceOf(entry, checkout.remote);
  await requireAllowed(session, reference);
  const { revisions, path: inner } = await resolveRef(reference, session.context);
  const elsewhere = await checkoutOf(session, reference, revisions[0]);
  requireFolder(elsewhere, inner ?? ".");
  const marketplace = defined({ repository: checkout.remote.repository, commit: checkout.commit, path });
  return snapshotOf(elsewhere, { path: inner, plugin: entry.name, marketplace }, entry);
}
