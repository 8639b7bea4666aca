import { existsSync } from "node:fs";
import { resolve } from "node:path";
import * as v from "valibot";
import { canonicalJson } from "../../bundle/config.ts";
import { lockedPinsSchema } from "../../bundle/pins.ts";
import { localPathOf } from "../../oci/reference.ts";
import { inferredEntry, recordedEntry, unrecordedSelections } from "../../project/installed.ts";
import type { LockedBundle } from "../../project/lockfile.ts";
import type { Project } from "../../project/project.ts";
import { isSameSource } from "../../resolve/resolver.ts";
import { readRecord, recordPath, saveRecords } from "../../store/records.ts";
import { formatJson } from "../../support/json.ts";
import { policyNamesSigners } from "../../trust/policy/policy.ts";
import { type Signer, sameSigner } from "../../trust/signer.ts";

// The store keeps the releases that this user said yes to, and not their capabilities,
// so that both sides of a comparison are always read by the same code.

/** Where a yes counts. */
export type Reach = "everywhere" | "clone";

const MAX_RELEASES = 50;
const texts = v.optional(v.array(v.string()));
const releaseSchema = v.object({
  name: v.string(),
  digest: v.string(),
  version: v.optional(v.string()),
  skills: texts,
  exclude: texts,
  serverPins: lockedPinsSchema,
  patches: v.optional(v.record(v.string(), v.string())),
});
const recordSchema = v.object({ releases: v.array(releaseSchema) });
type AcceptedRelease = Pick<
  LockedBundle,
  "name" | "digest" | "version" | "skills" | "exclude" | "serverPins" | "patches"
>;

/** The releases of this bundle that this user accepted from this signer: the installed one, then the latest first. */
export function acceptedReleases(
  project: Project,
  name: string,
  locked: LockedBundle,
  signer: Signer | undefined,
): LockedBundle[] {
  const installed = installedRelease(project, name, locked, signer);
  const stored = allPaths(project, locked, signer)
    .flatMap(releasesAt)
    .filter((release) => release.name === name);
  const known: AcceptedRelease[] = [...(installed ? [installed] : []), ...stored];
  // A record that lists no release says only that the signer was accepted. Other projects show for what.
  if (known.length === 0 && hasRecord(project, locked, signer)) {
    for (const selection of unrecordedSelections(project.context, name, locked.digest, signer))
      known.push({ digest: locked.digest, version: locked.version, ...selection });
  }
  return known.map(({ digest, version, skills, exclude, serverPins, patches }) => ({
    ...locked,
    ...{ digest, version, skills, exclude, serverPins, patches },
  }));
}

/** Whether two releases are the same parts of the same content. */
export function isSameRelease(accepted: AcceptedRelease, next: AcceptedRelease): boolean {
  const keyOf = ({ digest, skills, exclude = [], serverPins, patches }: AcceptedRelease): string =>
    canonicalJson([digest, skills?.toSorted(), exclude.toSorted(), serverPins, patches]);
  return keyOf(accepted) === keyOf(next);
}

/**
 * The entry with only the signers that this user knows for its repository, or undefined if there are none.
 * It makes no request, since the lockfile also chooses the host.
 */
export async function withKnownSigners(
  project: Project,
  name: string,
  locked: LockedBundle,
): Promise<LockedBundle | undefined> {
  if (await isNamedByPolicy(project, locked)) return locked;
  if (locked.unsigned) return isKnown(project, name, locked, undefined) ? locked : undefined;
  const signers = locked.signers.filter((signer) => isKnown(project, name, locked, signer));
  // With no policy to name its signers, verifying it gives the right error, and makes no request.
  return signers.length > 0 || locked.signersFromPolicy ? { ...locked, signers } : undefined;
}

export function isKnown(project: Project, name: string, locked: LockedBundle, signer: Signer | undefined): boolean {
  return hasRecord(project, locked, signer) || installedRelease(project, name, locked, signer) !== undefined;
}

/** A policy vouches for what its signers signed, and so for no patch. */
export async function isNamedByPolicy({ session }: Project, locked: LockedBundle): Promise<boolean> {
  return !locked.patches && policyNamesSigners(await session.policy(), locked);
}

export function saveAccepted(
  project: Project,
  name: string,
  locked: LockedBundle,
  signer: Signer | undefined,
  reach: Reach,
): void {
  const { digest, version, skills, exclude, serverPins, patches } = locked;
  const holds = (path: string): boolean =>
    releasesAt(path).some((one) => one.name === name && isSameRelease(one, locked));
  if (reach === "clone" && allPaths(project, locked, signer).some(holds)) return;
  for (const path of pathsOf(project, locked, signer, reach).filter((one) => !holds(one))) {
    const releases = [{ name, digest, version, skills, exclude, serverPins, patches }, ...releasesAt(path)].slice(
      0,
      MAX_RELEASES,
    );
    saveRecords(new Map([[path, Buffer.from(formatJson({ releases }))]]));
  }
}

/** Naming a further signer of a bundle is a yes to that signer, for as much as is installed. */
export function acceptSigners(project: Project, name: string, locked: LockedBundle, signers: readonly Signer[]): void {
  const installed = inferredEntry(project.context, project.state, name);
  if (installed)
    for (const signer of signers)
      saveAccepted(project, name, { ...installed, repository: locked.repository }, signer, "everywhere");
}

/** An install with no record was accepted when it was made, everywhere if its signer is known everywhere. */
export function saveUnrecorded(project: Project, name: string, locked: LockedBundle, signer: Signer | undefined): void {
  if (recordedEntry(project.context, project.state, name)) return;
  const installed = installedRelease(project, name, locked, signer);
  const isGeneral = pathsOf(project, locked, signer, "everywhere").some((path) => existsSync(path));
  if (installed) saveAccepted(project, name, installed, signer, isGeneral ? "everywhere" : "clone");
}

function installedRelease(
  project: Project,
  name: string,
  locked: LockedBundle,
  signer: Signer | undefined,
): LockedBundle | undefined {
  const { context, state } = project;
  const recorded = recordedEntry(context, state, name);
  const installed = recorded ?? inferredEntry(context, state, name);
  if (!installed) return undefined;
  const isSameContent = installed.digest === locked.digest;
  if (!signer) return installed.unsigned && isSameContent && isSameSource(installed, locked) ? installed : undefined;
  // A recorded entry may list signers who signed nothing that is here, so the store's signatures decide.
  const signers = inferredEntry(context, state, name)?.signers ?? [];
  if (!signers.some((one) => sameSigner(one, signer))) return undefined;
  const isSameRepository = recorded ? recorded.repository === locked.repository : hasRecord(project, locked, signer);
  return isSameContent || isSameRepository ? installed : undefined;
}

function hasRecord(project: Project, locked: LockedBundle, signer: Signer | undefined): boolean {
  return allPaths(project, locked, signer).some((path) => existsSync(path));
}

function releasesAt(path: string): AcceptedRelease[] {
  return readRecord(path, recordSchema)?.releases ?? [];
}

function allPaths(project: Project, locked: LockedBundle, signer: Signer | undefined): string[] {
  return [...pathsOf(project, locked, signer, "clone"), ...pathsOf(project, locked, signer, "everywhere")];
}

/** A record is for one signer in one repository, or with no signer, for that very content. */
function pathsOf(
  { context, workspace, state }: Project,
  { repository, digest, plugin }: LockedBundle,
  signer: Signer | undefined,
  reach: Reach,
): string[] {
  const local = localPathOf(repository);
  // A layout is spelled relative to the lockfile: another clone may reach the same one, or hold its own copy.
  const names = local ? [repository, `${local.scheme}:${resolve(workspace.folder, local.path)}`] : [repository];
  const vouching = signer ? canonicalJson(signer) : [digest, plugin ?? []].flat().join(" ");
  const prefix = reach === "clone" ? `in ${state.tree?.commonFolder ?? workspace.folder}\0` : "";
  return names.map((name) => recordPath(context, "accepted", `${prefix}${name} ${vouching}`));
}
