import type { Capability } from "../bundle/capabilities.ts";
import { requireParts, selectParts } from "../bundle/parts.ts";
import { NAME_PATTERN } from "../bundle/paths.ts";
import type { BundleContents } from "../bundle/summary.ts";
import { SkillociError } from "../errors.ts";
import { versionOfTag } from "../oci/versions.ts";
import type { LockedBundle } from "../project/lockfile.ts";
import type { State, Workspace } from "../project/workspace.ts";
import type { Session } from "../session.ts";
import type { TrustOptions } from "../trust/signer.ts";
import { type Artifact, requireSame, warnOfRequired } from "./artifact.ts";
import { refuseFolder } from "./folder-reference.ts";
import type { PluginOptions } from "./marketplace.ts";
import { describeSource, isSameSource, type Resolution, resolverFor } from "./resolver.ts";
import { chosenOf, earlierIndex, offeredOf } from "./review.ts";
import type { Verified } from "./signature.ts";
import { isAsked, type Trust, trustFromOptions } from "./verified.ts";

/** A git source that is about to be installed, with all that it can run or reach. */
export interface UnsignedSource {
  readonly name: string;
  readonly version?: string;
  readonly repository: string;
  readonly commit: string;
  readonly contents: BundleContents;
  readonly capabilities: readonly Capability[];
}

export interface GitOptions extends PluginOptions {
  /** Accept a git source's servers that could be pinned and are not. */
  readonly allowUnpinned?: boolean;
  /** Asked about a new git source, unless `allowUnsigned` is set. Default: no. */
  readonly confirmUnsigned?: (source: UnsignedSource) => Promise<boolean>;
}

export interface EntryOptions extends TrustOptions, GitOptions {
  /** Lock the bundle under this name instead of its own. */
  readonly as?: string;
  /** Install only these skills and what they require. `["*"]` takes all again. */
  readonly skills?: readonly string[];
  /** Parts to leave out, in place of those that the lockfile lists. `["none"]` takes all again. */
  readonly exclude?: readonly string[];
}

/** A lockfile entry that is about to be written, and the bundle behind it. */
export interface ResolvedEntry {
  readonly name: string;
  readonly locked: LockedBundle;
  readonly verified: Verified;
}

/** Resolves and verifies what the user named, with the signers of the flags, else the lockfile's, else the policy's. */
export async function resolveEntry(
  session: Session,
  workspace: Workspace,
  { lock }: State,
  text: string,
  options: EntryOptions,
): Promise<ResolvedEntry> {
  if (options.as !== undefined && !NAME_PATTERN.test(options.as)) {
    throw new SkillociError("invalid-input", `"${options.as}" cannot name a bundle`, {
      hint: "Use letters, digits, `.`, `_` and `-`.",
    });
  }
  refuseFolder(text, session.context);
  const asked = await trustFromOptions(options, session);
  const found = await (await resolverFor(session, workspace, text)).resolve(text, options);
  const { repository } = found.locator;
  const siblings = [...lock.bundles].filter(
    ([name, entry]) => isSameSource(entry, found.locator) && name === (options.as ?? name),
  );
  if (siblings.length > 1) {
    const names = siblings.map(([name]) => name).join(", ");
    throw new SkillociError("invalid-input", `${repository} is locked more than once`, {
      hint: `Add --as with one of: ${names}.`,
    });
  }
  const [earlierName, earlier] = siblings[0] ?? [];
  const trust = earlier && !isAsked(asked) ? earlier : asked;

  const verified = await found.verify(trust, true);
  const { index, format } = verified.artifact;
  const name = options.as ?? earlierName ?? index.name;
  const namesake = lock.bundles.get(name);
  if (namesake && !earlier) {
    throw new SkillociError(
      "conflict",
      `The name ${name} is taken by ${describeSource(namesake)}, so ${describeSource(found.locator)} cannot have it`,
      { hint: `Add \`--as OTHER-NAME\` to keep both, or run \`skilloci remove ${name}\` first.` },
    );
  }
  const entry = await entryOf(session, workspace, { name, found, verified, trust, earlier }, options);
  if (format === "git" && !trust.unsigned)
    await (await import("./git-checks.ts")).requireConsent(found.locator, index, entry.locked, options);
  return entry;
}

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
  if (earlier) requireSuccessor(name, earlier, wanted, artifact);
  warnOfRequired(artifact, session);
  const locked: LockedBundle = {
    ...(index.name !== name && { name: index.name }),
    ...found.locator,
    wanted,
    version: index.version,
    ...selectionOf(artifact, earlier, options),
    ...vouchingOf(verified, trust, earlier),
  };
  if (artifact.format === "git") {
    const { requirePinsOrConsent, requireSound } = await import("./git-checks.ts");
    requireSound(artifact, locked, session.context);
    const before = async () => earlier && chosenOf(await earlierIndex(session, workspace, earlier, index), earlier);
    await requirePinsOrConsent(selectParts(index, locked), before, options, session.context);
  }
  return { name, locked, verified };
}

/** A chosen skill that upstream has deleted is dropped, and the review asks about it. */
function selectionOf(
  { index }: Artifact,
  earlier: LockedBundle | undefined,
  options: EntryOptions,
): Pick<LockedBundle, "skills" | "exclude"> {
  const typed = options.exclude?.length ? [...new Set(options.exclude)].filter((id) => id !== "none") : undefined;
  // One that is excluded already may have been deleted since.
  requireParts(index, typed?.filter((id) => !earlier?.exclude?.includes(id)) ?? []);
  const exclude = typed ?? earlier?.exclude;
  const skills = options.skills?.length ? [...new Set(options.skills)] : offeredOf(index, earlier?.skills);
  return { skills: skills?.includes("*") ? undefined : skills, exclude: exclude?.length ? exclude : undefined };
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
  const hint = "If it is meant to be a second bundle, run `skilloci pull REF --as NAME` with its signer.";
  // Nobody signs a git source's name, and its author may change it.
  if (format !== "git") requireSame("name", index.name, earlier.name ?? name, earlier.repository, hint);
  // Under a moving tag such as `latest`, content may change while the source's version stands still.
  const isRelease = (one: string): boolean => versionOfTag(one) !== undefined || /^[\^~<>]/.test(one);
  if (!isRelease(wanted) || (format === "git" && (!isRelease(earlier.wanted) || earlier.marketplace))) return;
  if (index.version === undefined || index.version !== earlier.version || digest === earlier.digest) return;
  throw new SkillociError(
    "digest-mismatch",
    `Version ${index.version} of ${name} is no longer what the lockfile holds`,
    {
      details: [`locked: ${earlier.digest}`, `served: ${digest}`],
      hint: `Ask the publisher why it changed. To take it anyway, run \`skilloci remove ${name}\` and pull it again.`,
    },
  );
}
