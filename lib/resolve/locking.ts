import { requireParts } from "../bundle/parts.ts";
import { type Advice, SkillociError } from "../errors.ts";
import { splitTag } from "../git/tags.ts";
import { versionOfTag } from "../oci/versions.ts";
import type { LockedBundle } from "../project/lockfile.ts";
import type { Workspace } from "../project/workspace.ts";
import type { Session } from "../session.ts";
import { type Artifact, requireSame, warnOfRequired } from "./artifact.ts";
import type { EntryOptions, ResolvedEntry } from "./lock-entry.ts";
import type { Resolution } from "./resolver.ts";
import { offeredOf } from "./review.ts";
import type { Verified } from "./signature.ts";
import type { Trust } from "./verified.ts";

interface Candidate {
  readonly name: string;
  readonly found: Resolution;
  readonly verified: Verified;
  readonly trust: Trust;
  readonly earlier?: LockedBundle;
}

/** The entry that locks a verified bundle. What the options do not choose stays as `earlier` has it. */
export async function entryOf(
  session: Session,
  workspace: Workspace,
  { name, found, verified, trust, earlier }: Candidate,
  options: EntryOptions,
): Promise<ResolvedEntry> {
  const { artifact } = verified;
  const { index } = artifact;
  const wanted = found.wanted ?? earlier?.wanted ?? "latest";
  // One commit has another digest in a lockfile of 0.2, which covers more of it.
  const isSameCommit = earlier?.commit !== undefined && earlier.commit === found.locator.commit;
  if (earlier && !isSameCommit) requireSuccessor(name, earlier, wanted, artifact);
  warnOfRequired(artifact, session);
  const locked: LockedBundle = {
    ...(index.name !== name && { name: index.name }),
    ...found.locator,
    wanted,
    version: index.version,
    ...selectionOf(artifact, earlier, options),
    ...vouchingOf(verified, trust, earlier),
  };
  if (artifact.format === "git") (await import("./git/checks.ts")).requireSound(artifact, locked, session.context);
  const entry = { name, locked, verified };
  return earlier?.patches
    ? (await import("./patches/rebase.ts")).rebasePatches(session, workspace, earlier, entry)
    : entry;
}

/** A git source with its chosen servers pinned. It comes before the policy's checks, so that those see the packages. */
export async function withServersPinned(
  session: Session,
  workspace: Workspace,
  found: Resolution,
  earlier: LockedBundle | undefined,
  options: EntryOptions,
): Promise<Resolution> {
  if (!found.withPins) return found;
  const selection = selectionOf(await found.read(), earlier, options);
  const { allowUnpinned } = options;
  return (await import("./git/pins.ts")).pinServers(session, workspace, found, { earlier, selection, allowUnpinned });
}

/** A chosen skill that upstream has deleted is dropped, and the review asks about it. */
function selectionOf(
  { index }: Artifact,
  earlier: LockedBundle | undefined,
  options: EntryOptions,
): Pick<LockedBundle, "skills" | "exclude"> {
  const typed = options.exclude?.filter((id) => id !== "none") ?? [];
  // One that is excluded already may have been deleted since.
  requireParts(
    index,
    typed.filter((id) => !earlier?.exclude?.includes(id)),
  );
  const staying = options.exclude?.includes("none") ? [] : (earlier?.exclude ?? []);
  const exclude = [
    ...new Set([...staying.filter((id) => !options.skills?.some((name) => id === `skill:${name}`)), ...typed]),
  ];
  const chosen = offeredOf(index, earlier?.skills);
  const skills = options.skills?.length ? [...new Set([...(chosen ?? []), ...options.skills])] : chosen;
  return { skills: skills?.includes("*") ? undefined : skills, exclude: exclude.length > 0 ? exclude : undefined };
}

function vouchingOf(
  { artifact, verdict }: Verified,
  trust: Trust,
  earlier: LockedBundle | undefined,
): Pick<LockedBundle, "signatures" | "signers" | "unsigned" | "signersFromPolicy"> {
  if (!verdict.signed) return { signatures: [], signers: [], unsigned: true };
  if (trust.signersFromPolicy) return { signatures: [], signers: [], signersFromPolicy: true };
  const hints = earlier?.digest === artifact.digest ? earlier.signatures : [];
  return {
    signatures: hints.includes(verdict.signature.digest) ? hints : [verdict.signature.digest],
    signers: trust.signers?.length ? trust.signers : [verdict.signer],
  };
}

/** Refuses another bundle under a locked one's repository, and the locked version with other content. */
export function requireSuccessor(
  name: string,
  earlier: LockedBundle,
  wanted: string,
  { index, digest, format }: Artifact,
): void {
  const advice: Advice = (command) =>
    `If it is meant to be a second bundle, run ${command("pull", "REF --as NAME")} with its signer.`;
  // Nobody signs a git source's name, and its author may change it.
  if (format !== "git") requireSame("name", index.name, earlier.name ?? name, earlier.repository, { advice });
  // Under a moving tag such as `latest`, content may change while the source's version stands still.
  const isRelease = (one: string): boolean =>
    (format === "git" ? splitTag(one) : versionOfTag(one)) !== undefined || /^[\^~<>]/.test(one);
  if (!isRelease(wanted) || (format === "git" && (!isRelease(earlier.wanted) || earlier.marketplace))) return;
  if (index.version === undefined || index.version !== earlier.version || digest === earlier.digest) return;
  throw new SkillociError(
    "digest-mismatch",
    `Version ${index.version} of ${name} is no longer what the lockfile holds`,
    {
      details: [`locked: ${earlier.digest}`, `served: ${digest}`],
      advice: (command) =>
        `Ask the publisher why it changed. To take it anyway, run ${command("remove", name)} and pull it again.`,
    },
  );
}
