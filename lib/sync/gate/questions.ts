import type { Capabilities } from "../../bundle/capabilities/model.ts";
import { recordedEntry } from "../../project/installed.ts";
import type { Project } from "../../project/project.ts";
import type { ResolvedEntry } from "../../resolve/lock-entry.ts";
import type { Review } from "../../resolve/review.ts";
import type { Verified } from "../../resolve/signature.ts";
import { type Misplacement, misplacementOf } from "../../trust/belonging.ts";
import type { Signer } from "../../trust/signer.ts";
import { acceptedReleases, isKnown, isNamedByPolicy, isSameRelease } from "./accepted.ts";
import { installedNames, isInstalledHere, lostGuards } from "./guards.ts";
import { reachesSecrets } from "./secrets.ts";

/** A locked bundle whose signer, or unsigned content, this user has not accepted before. */
export interface NewSigner {
  readonly name: string;
  readonly repository: string;
  /** Null when nobody signed it. */
  readonly signer: string | null;
}

/** All that needs a yes about one bundle. */
export interface Question {
  readonly name: string;
  readonly newSigner?: NewSigner;
  /** Set where there is no accepted release to compare with. It gives all that the bundle can do. */
  readonly capabilities?: () => Promise<Capabilities>;
  /** What it can do that was not accepted, or which limit is looser. */
  readonly review?: Review;
  /** The texts of the patches that this user has not accepted, by part. */
  readonly newPatches?: Readonly<Record<string, string>>;
  /** Required guards that would go, as parts. */
  readonly lostGuards?: readonly string[];
  readonly misplaced?: Misplacement;
  /** A new patch would change a bundle that this clone already has. */
  readonly patchesInstalled?: boolean;
  /** It would get a secret that this user has stored, in a way that is new. */
  readonly getsSecrets?: boolean;
  /** The command itself brings this about. Otherwise the lockfile does, which a script may install unasked. */
  readonly isOwnChange?: boolean;
}

/** What the command line says about a bundle that it adds to the lockfile or moves in it. */
export interface Move {
  readonly name: string;
  /** Against the entry that it replaces. */
  readonly review?: Review;
  readonly named?: "signer" | "unsigned";
  /** The parts that it leaves out by name. */
  readonly exclude?: readonly string[];
  /** The parts whose edits it keeps as patches. */
  readonly patched?: readonly string[];
}

/** Each comparison may have to fetch a release. */
const MAX_COMPARED = 3;

export async function questionAbout(
  project: Project,
  entry: ResolvedEntry,
  move?: Move,
): Promise<Question | undefined> {
  const { name, locked, verified } = entry;
  const earlier = project.state.lock.bundles.get(name);
  const byPolicy = await isNamedByPolicy(project, locked);
  const isNamed = move !== undefined && (move.named === "signer" || !earlier);
  const lost = lostGuards(project, name, entry).filter(
    (guard) => !move?.exclude?.includes(guard) && (!isNamed || locked.exclude?.includes(guard)),
  );
  const misplaced =
    move && !earlier ? misplacementOf(locked.repository, verified.artifact.index.name, verified.verdict) : undefined;

  const moved = move?.review?.needsApproval && !isNamed ? move.review : undefined;
  // A policy answers for what the signer adds, and not for what this project loses.
  const loses = moved?.removedSkills || moved?.diff.capabilities.loosened.some(({ required }) => required);
  const own = !byPolicy || loses ? moved : undefined;
  const startsFromAccepted =
    move &&
    earlier &&
    acceptedReleases(project, name, earlier, signerOf(verified)).some((one) => isSameRelease(one, earlier));
  // Naming a signer says nothing of a patch that a branch brought.
  const isVouched = (isNamed || byPolicy || move?.named !== undefined) && !(earlier?.patches && locked.patches);
  const isCovered = isVouched || startsFromAccepted;
  // An edit that joins a patch of the lockfile's is not all this user's own.
  const ownPatches = move?.patched?.filter((part) => !earlier?.patches?.[part]);
  const unaccepted = isCovered ? undefined : await beyondAccepted(project, entry, ownPatches);

  if (!own && !unaccepted && !misplaced && lost.length === 0) return undefined;
  const isOwnChange = own !== undefined || misplaced?.isCertain;
  const getsSecrets = unaccepted && reachesSecrets(project, entry, unaccepted);
  const patchesInstalled = unaccepted?.newPatches && isInstalledHere(project, name);
  const reasons = { getsSecrets, patchesInstalled, lostGuards: lost, misplaced, isOwnChange };
  return { name, ...unaccepted, ...(own && { review: own }), ...reasons };
}

/** About the bundles that the lockfile no longer names. */
export function questionsAboutLeaving(project: Project): Question[] {
  return installedNames(project)
    .filter((name) => !project.state.lock.bundles.has(name))
    .map((name) => ({ name, lostGuards: lostGuards(project, name) }))
    .filter((question) => question.lostGuards.length > 0);
}

export function signerOf({ verdict }: Pick<Verified, "verdict">): Signer | undefined {
  return verdict.signed ? verdict.signer : undefined;
}

/** Nothing, if one accepted release can do all that this one can, within limits that are no tighter. */
export async function beyondAccepted(
  project: Project,
  entry: ResolvedEntry,
  ownPatches: readonly string[] = [],
): Promise<Pick<Question, "newSigner" | "capabilities" | "review" | "newPatches"> | undefined> {
  const { name, locked, verified } = entry;
  const beyond = await beyondReleases(project, entry);
  if (!verified.patches) return beyond;
  // Nobody signed a patch, so even one that adds no capability needs a yes.
  const releases = acceptedReleases(project, name, locked, signerOf(verified));
  // A yes to unsigned content ends with its digest, but the patch that is installed here is no news.
  const known = [...releases, recordedEntry(project.context, project.state, name)];
  const unknown = [...verified.patches].filter(
    ([part]) =>
      !ownPatches.includes(part) && !known.some((release) => release?.patches?.[part] === locked.patches?.[part]),
  );
  return unknown.length > 0 ? { ...beyond, newPatches: Object.fromEntries(unknown) } : beyond;
}

async function beyondReleases(
  project: Project,
  entry: ResolvedEntry,
): Promise<Pick<Question, "newSigner" | "capabilities" | "review"> | undefined> {
  const { session, workspace } = project;
  const { name, locked, verified } = entry;
  const signer = signerOf(verified);
  const releases = acceptedReleases(project, name, locked, signer);
  if (releases.some((release) => isSameRelease(release, locked))) return undefined;
  if (releases.length === 0) {
    const newSigner = { name, repository: locked.repository, signer: verified.signer };
    const capabilities = async (): Promise<Capabilities> =>
      (await import("../../resolve/capabilities.ts")).capabilitiesOf(session, verified.artifact, locked);
    return { capabilities, ...(!isKnown(project, name, locked, signer) && { newSigner }) };
  }
  const { review } = await import("../../resolve/review.ts");
  const distinct = releases.filter((one, index) => releases.findIndex((other) => isSameRelease(other, one)) === index);
  let nearest: Review | undefined;
  for (const release of distinct.slice(0, MAX_COMPARED)) {
    const found = await review(session, workspace, release, entry, release);
    if (!found.needsApproval) return undefined;
    nearest ??= found;
  }
  return { review: nearest };
}
