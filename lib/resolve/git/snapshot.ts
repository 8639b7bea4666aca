import { realpathSync } from "node:fs";
import { canonicalJson } from "../../bundle/config.ts";
import { LIMITS } from "../../bundle/limits.ts";
import { SkillociError } from "../../errors.ts";
import { type Checkout, checkOut } from "../../git/checkout.ts";
import type { GitPlace } from "../../git/locator.ts";
import { type GitRemote, parseRepository } from "../../git/reference.ts";
import type { Revision } from "../../git/refs.ts";
import type { Locator } from "../../project/lockfile.ts";
import type { Session } from "../../session.ts";
import { archiveOf, type MarketplaceEntry } from "../../source/dialects/marketplace.ts";
import { digestOf } from "../../support/digest.ts";
import { defined } from "../../support/values.ts";
import { applyPolicy } from "../../trust/policy/policy.ts";
import { entryNamed } from "./marketplace.ts";

/** The fetched files of one git source, not yet parsed. */
export interface Snapshot {
  readonly locator: Locator & GitPlace;
  readonly checkout: Checkout;
  /** What a marketplace in another repository says of the plugin. */
  readonly entry?: MarketplaceEntry;
  /** Of a marketplace that is read as a whole. */
  readonly plugins?: readonly string[];
}

const checkouts = new WeakMap<Session, Map<string, Promise<Checkout>>>();

/** Checks the repository against the policy before any request is made. */
export async function requireAllowed(session: Session, { repository }: GitRemote): Promise<void> {
  applyPolicy(await session.policy(), { repository, unsigned: true });
}

/** Once for each session, since several plugins often come from one marketplace. */
export async function checkoutOf(session: Session, remote: GitRemote, revision: Revision): Promise<Checkout> {
  await requireAllowed(session, remote);
  const known = checkouts.get(session) ?? new Map<string, Promise<Checkout>>();
  checkouts.set(session, known);
  const key = `${remote.repository} ${revision.commit}`;
  const checkout =
    known.get(key) ?? checkOut(remote, revision, realpathSync(session.scratch()), LIMITS, session.context);
  known.set(key, checkout);
  return checkout;
}

/** Undefined unless the marketplace gives that plugin as a zip. */
export async function archiveIn(
  session: Session,
  marketplace: Checkout,
  entry: MarketplaceEntry,
): Promise<Checkout | undefined> {
  const archive = archiveOf(entry);
  return archive && (await import("./archive.ts")).archiveCheckout(session, marketplace, archive);
}

/**
 * The digest covers the commit's files and which of them were asked for, and nothing of how skilloci reads them.
 * Lockfiles hold it, so its form can never change.
 */
export function snapshotOf(
  checkout: Checkout,
  { path, plugin, marketplace }: Pick<Locator, "path" | "plugin" | "marketplace">,
  entry?: MarketplaceEntry,
): Snapshot {
  const files = checkout.entries.map(({ path, mode, hash }) => [path, mode, hash]);
  const digest = digestOf(canonicalJson({ files, path, plugin, entry: entry?.fields }));
  const { remote, commit } = checkout;
  return {
    locator: defined({ repository: remote.repository, commit, path, plugin, marketplace, digest }),
    checkout,
    entry,
  };
}

/** Fetches exactly what a lockfile or a pins file names. */
export async function fetchSnapshot(session: Session, locator: Locator): Promise<Snapshot> {
  const { repository, commit, plugin = "", marketplace, digest } = locator;
  if (!commit) throw new SkillociError("offline", `The store no longer holds ${repository}@${digest}`);
  const fetch = (place: GitPlace): Promise<Checkout> =>
    checkoutOf(session, parseRepository(place.repository), { commit: place.commit });
  const entry = marketplace && entryNamed(await fetch(marketplace), marketplace.path, plugin, session.context);
  const checkout = await fetch({ repository, commit });
  const unpacked = entry && (await archiveIn(session, checkout, entry));
  const snapshot = snapshotOf(unpacked ?? checkout, locator, entry);
  if (snapshot.locator.digest === digest) return snapshot;
  throw new SkillociError("digest-mismatch", `Commit ${commit} of ${repository} does not hold the locked content`, {
    details: [`locked: ${digest}`, `fetched: ${snapshot.locator.digest}`],
    hint: "Restore the lockfile or pins file from version control, and find out who changed it.",
  });
}
