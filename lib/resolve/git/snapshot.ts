import { realpathSync } from "node:fs";
import { posix } from "node:path";
import { canonicalJson } from "../../bundle/config.ts";
import { LIMITS } from "../../bundle/limits.ts";
import { SkillociError } from "../../errors.ts";
import { type Checkout, checkOut } from "../../git/checkout.ts";
import { type GitPlace, isFolderPath } from "../../git/locator.ts";
import { type GitRemote, parseRepository } from "../../git/reference.ts";
import type { Revision } from "../../git/refs.ts";
import { type PathScope, WHOLE } from "../../git/scope.ts";
import type { Locator } from "../../project/lockfile.ts";
import type { Session } from "../../session.ts";
import { archiveOf, MARKETPLACES, type MarketplaceEntry } from "../../source/dialects/marketplace.ts";
import { digestOf } from "../../support/digest.ts";
import { isWithin } from "../../support/files.ts";
import { defined } from "../../support/values.ts";
import { applyPolicy } from "../../trust/policy/policy.ts";
import { entryNamed, requireReachable } from "./marketplace.ts";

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
export async function checkoutOf(
  session: Session,
  remote: GitRemote,
  revision: Revision,
  scope: PathScope,
): Promise<Checkout> {
  await requireAllowed(session, remote);
  const known = checkouts.get(session) ?? new Map<string, Promise<Checkout>>();
  checkouts.set(session, known);
  const key = JSON.stringify([remote.repository, revision.commit, scope.includes(".") ? WHOLE : scope]);
  const allowSubmodule = async (submodule: GitRemote, parent: GitRemote): Promise<void> => {
    requireReachable(submodule.repository, parent);
    await requireAllowed(session, submodule);
  };
  const request = { remote, revision, scope, limits: LIMITS, allowSubmodule };
  const checkout = known.get(key) ?? checkOut({ ...request, folder: realpathSync(session.scratch()) }, session.context);
  known.set(key, checkout);
  return checkout;
}

/** The files that list the plugins of a folder. */
export function listsIn(path = "."): PathScope {
  return MARKETPLACES.map((file) => posix.join(path, file));
}

/** A plugin in its marketplace's own commit. Where it has a folder to itself, that and its entry are all that counts. */
export async function localPlugin(
  session: Session,
  lists: Checkout,
  path: string | undefined,
  { name: plugin, folder = ".", file, fields }: MarketplaceEntry,
): Promise<Snapshot> {
  const take = (scope: PathScope): Promise<Checkout> =>
    checkoutOf(session, lists.remote, { commit: lists.commit }, scope);
  const own = posix.join(path ?? ".", folder);
  const checkout = isFolderPath(folder) ? await take([...listsIn(path), own]) : undefined;
  if (!checkout?.entries.some((entry) => isWithin(own, entry.path)))
    return snapshotOf(await take([path ?? "."]), { path, plugin });
  const entries = checkout.entries.filter((entry) => !listsIn(path).includes(entry.path) || isWithin(own, entry.path));
  const { locator } = snapshotOf({ ...checkout, entries }, { path, plugin }, { fields: { file, fields } });
  return { locator, checkout };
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
 * The digest covers the files that were taken and what was asked for, and nothing of how skilloci reads them.
 * Lockfiles hold it, so its form can never change.
 */
export function snapshotOf(
  checkout: Checkout,
  { path, plugin, marketplace }: Pick<Locator, "path" | "plugin" | "marketplace">,
  entry?: Pick<MarketplaceEntry, "fields">,
): Omit<Snapshot, "entry"> {
  // A submodule's commit stands for its files.
  const files = checkout.entries.flatMap(({ path, mode, hash, isInSubmodule }) =>
    isInSubmodule ? [] : [[path, mode, hash]],
  );
  const digest = digestOf(canonicalJson({ files, path, plugin, entry: entry?.fields }));
  const { remote, commit } = checkout;
  return {
    locator: defined({ repository: remote.repository, commit, path, plugin, marketplace, digest }),
    checkout,
  };
}

/**
 * The snapshot of a commit that a lockfile names, whatever its digest there.
 * `isWhole` takes every file of the commit, which is what the digests of 0.2 cover.
 */
export async function snapshotAt(session: Session, locator: Locator & GitPlace, isWhole = false): Promise<Snapshot> {
  const { path, plugin, marketplace } = locator;
  const fetch = (place: GitPlace, scope: PathScope): Promise<Checkout> =>
    checkoutOf(session, parseRepository(place.repository), { commit: place.commit }, isWhole ? WHOLE : scope);
  if (plugin === undefined || (isWhole && !marketplace))
    return snapshotOf(await fetch(locator, [path ?? "."]), locator);
  const listing = marketplace ?? locator;
  const lists = await fetch(listing, listsIn(listing.path));
  const entry = entryNamed(lists, listing.path, plugin, session.context);
  if (!marketplace) return localPlugin(session, lists, path, entry);
  const checkout = (await archiveIn(session, lists, entry)) ?? (await fetch(locator, [path ?? "."]));
  return { ...snapshotOf(checkout, locator, entry), entry };
}

/** Fetches exactly what a lockfile or a pins file names. */
export async function fetchSnapshot(session: Session, locator: Locator): Promise<Snapshot> {
  const { repository, commit, digest } = locator;
  if (!commit) throw new SkillociError("offline", `The store no longer holds ${repository}@${digest}`);
  const taken = await snapshotAt(session, { ...locator, commit });
  const snapshot = taken.locator.digest === digest ? taken : await snapshotAt(session, { ...locator, commit }, true);
  if (snapshot.locator.digest === digest) return snapshot;
  throw new SkillociError("digest-mismatch", `Commit ${commit} of ${repository} does not hold the locked content`, {
    details: [`locked: ${digest}`, `fetched: ${snapshot.locator.digest}`],
    hint: "Restore the lockfile or pins file from version control, and find out who changed it.",
  });
}
