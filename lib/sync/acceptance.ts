import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { canonicalJson } from "../bundle/config.ts";
import { SkillociError } from "../errors.ts";
import { localPathOf } from "../oci/reference.ts";
import type { LockedBundle } from "../project/lockfile.ts";
import type { Project } from "../project/project.ts";
import type { ResolvedEntry } from "../resolve/lock-entry.ts";
import { storePaths } from "../store/projects.ts";
import { recordPath, saveRecords } from "../store/records.ts";
import { hexOf } from "../support/digest.ts";
import { policyNamesSigners } from "../trust/policy/policy.ts";
import type { Signer } from "../trust/signer.ts";

// Anyone who can push a branch can write a lockfile, so its word on who may sign is not yet this user's word.

/** A locked bundle that this user has not accepted before. */
export interface NewSigner {
  readonly name: string;
  readonly repository: string;
  /** Null when nobody signed it. */
  readonly signer: string | null;
}

export interface AcceptanceOptions {
  /** Asked before installing from a signer, or unsigned content, that only the lockfile vouches for. Default: yes. */
  readonly confirmSigners?: (signers: readonly NewSigner[]) => Promise<boolean>;
}

export async function requireAccepted(
  project: Project,
  bundles: readonly ResolvedEntry[],
  { confirmSigners }: AcceptanceOptions,
): Promise<void> {
  if (!confirmSigners) return;
  const open: NewSigner[] = [];
  for (const entry of bundles) {
    const { name, locked, verified } = entry;
    const earlier = project.state.lock.bundles.get(name);
    // The user has just named this signer, or answered for this content.
    const isTyped = earlier !== locked && (locked.unsigned || !isDeepStrictEqual(earlier?.signers, locked.signers));
    if (!isTyped && !(await isAccepted(project, entry)))
      open.push({ name, repository: locked.repository, signer: verified.signer });
  }
  if (open.length > 0 && !(await confirmSigners(open))) throw notAccepted(open.map(({ name }) => name));
}

/** For a command that installs on the side, and has nobody to ask. */
export const ONLY_ACCEPTED: AcceptanceOptions = { confirmSigners: async () => false };

export function notAccepted(names: readonly string[]): SkillociError {
  return new SkillociError(
    "needs-approval",
    `The lockfile takes ${names.join(", ")} from a signer or source that is new to you, so nothing was changed`,
    { advice: (command) => `Read the lockfile, then run ${command("pull")}.` },
  );
}

/**
 * The entry with only the signers that this user accepted, or undefined if there are none.
 * It makes no request, since the lockfile also chooses the host.
 */
export async function acceptedPart(
  project: Project,
  name: string,
  locked: LockedBundle,
): Promise<LockedBundle | undefined> {
  if (await isNamedByPolicy(project, locked)) return locked;
  const signers = locked.signers.filter((signer) => hasMark(project, locked, signer));
  if (signers.length > 0) return { ...locked, signers };
  const isInstalled = project.state.project.bundles.get(name)?.uses.includes(`blobs/${hexOf(locked.digest)}`);
  return isInstalled || (locked.unsigned && hasMark(project, locked, undefined)) ? locked : undefined;
}

export async function rememberAccepted(project: Project, bundles: readonly ResolvedEntry[]): Promise<void> {
  for (const entry of bundles) {
    // What a policy grants ends with that policy.
    if (await isNamedByPolicy(project, entry.locked)) continue;
    saveRecords(new Map(marksOf(project, entry.locked, signerOf(entry)).map((mark) => [mark, Buffer.alloc(0)])));
  }
}

async function isAccepted(project: Project, entry: ResolvedEntry): Promise<boolean> {
  const { name, locked, verified } = entry;
  if (hasMark(project, locked, signerOf(entry)) || (await isNamedByPolicy(project, locked))) return true;
  // This very digest and signature are installed here already.
  const uses = project.state.project.bundles.get(name)?.uses ?? [];
  const records = storePaths(project.context, [...verified.records.keys()]);
  return records.length > 0 && records.every((record) => uses.includes(record));
}

async function isNamedByPolicy({ session }: Project, locked: LockedBundle): Promise<boolean> {
  return policyNamesSigners(await session.policy(), locked);
}

function signerOf({ verified: { verdict } }: ResolvedEntry): Signer | undefined {
  return verdict.signed ? verdict.signer : undefined;
}

function hasMark(project: Project, locked: LockedBundle, signer: Signer | undefined): boolean {
  return marksOf(project, locked, signer).some((mark) => existsSync(mark));
}

/** A yes covers one signer for one repository, or with no signer, that very content. */
function marksOf(
  { context, workspace }: Project,
  { repository, digest }: LockedBundle,
  signer: Signer | undefined,
): string[] {
  const local = localPathOf(repository);
  // A layout is spelled relative to the lockfile: another clone may reach the same one, or hold its own copy.
  const names = local ? [repository, `${local.scheme}:${resolve(workspace.folder, local.path)}`] : [repository];
  return names.map((name) => recordPath(context, "accepted", `${name} ${signer ? canonicalJson(signer) : digest}`));
}
