import { requireParts } from "../bundle/parts.ts";
import { NAME_PATTERN } from "../bundle/paths.ts";
import { SkillociError } from "../errors.ts";
import { versionOfTag } from "../oci/versions.ts";
import type { LockedBundle } from "../project/lockfile.ts";
import type { State, Workspace } from "../project/workspace.ts";
import type { Session } from "../session.ts";
import type { TrustOptions } from "../trust/signer.ts";
import { type Artifact, requireSame } from "./artifact.ts";
import { resolverFor } from "./resolver.ts";
import type { Verified } from "./signature.ts";
import { type Trust, trustFromOptions } from "./verified.ts";

export interface EntryOptions extends TrustOptions {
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
  const asked = await trustFromOptions(options, session);
  const found = await (await resolverFor(session, workspace, text)).resolve(text);
  const { repository } = found.locator;
  const siblings = [...lock.bundles].filter(
    ([name, entry]) => entry.repository === repository && name === (options.as ?? name),
  );
  if (siblings.length > 1) {
    const names = siblings.map(([name]) => name).join(", ");
    throw new SkillociError("invalid-input", `${repository} is locked more than once`, {
      hint: `Add --as with one of: ${names}.`,
    });
  }
  const [earlierName, earlier] = siblings[0] ?? [];
  const keepsTrust = earlier && asked.signers.length === 0 && !asked.unsigned;
  const trust = keepsTrust ? earlier : asked;

  const verified = await found.verify(trust, true);
  const signedName = verified.artifact.index.name;
  const name = options.as ?? earlierName ?? signedName;
  const namesake = lock.bundles.get(name);
  if (namesake && !earlier) {
    throw new SkillociError(
      "conflict",
      `The name ${name} is taken by ${namesake.repository}, so ${repository} cannot have it`,
      {
        hint: `Add \`--as OTHER-NAME\` to keep both, or run \`skilloci remove ${name}\` first.`,
      },
    );
  }
  const skills = options.skills?.length ? options.skills : earlier?.skills;
  const typed = options.exclude?.length ? [...new Set(options.exclude)].filter((id) => id !== "none") : undefined;
  requireParts(verified.artifact.index, typed ?? []);
  const exclude = typed ?? earlier?.exclude;
  const entry = {
    exclude: exclude?.length ? exclude : undefined,
    repository,
    wanted: found.wanted ?? earlier?.wanted ?? "latest",
    skills: skills?.includes("*") ? undefined : skills && [...new Set(skills)],
  };
  return entryOf(name, entry, trust, verified, earlier);
}

export function entryOf(
  name: string,
  entry: Pick<LockedBundle, "repository" | "wanted" | "skills" | "exclude">,
  trust: Trust,
  verified: Verified,
  earlier?: LockedBundle,
): ResolvedEntry {
  const { artifact, verdict } = verified;
  const { version, name: signedName } = artifact.index;
  if (earlier) requireSuccessor(name, earlier, entry.wanted, artifact);
  const hints = earlier?.digest === artifact.digest ? earlier.signatures : [];
  const signed = verdict.signed && {
    signatures: hints.includes(verdict.signature.digest) ? hints : [verdict.signature.digest],
    signers: trust.signers?.length ? trust.signers : [verdict.signer],
  };
  const locked: LockedBundle = {
    ...(signedName !== name && { name: signedName }),
    ...{ repository: entry.repository, wanted: entry.wanted, version, digest: artifact.digest },
    ...{ skills: entry.skills, exclude: entry.exclude },
    ...(signed || { signatures: [], signers: [], unsigned: true }),
  };
  return { name, locked, verified };
}

/** Refuses another bundle under a locked one's repository, and the locked version with other content. */
export function requireSuccessor(
  name: string,
  earlier: LockedBundle,
  wanted: string,
  { index, digest }: Artifact,
): void {
  const hint = "If it is meant to be a second bundle, run `skilloci pull REF --as NAME` with its signer.";
  requireSame("name", index.name, earlier.name ?? name, earlier.repository, hint);
  // Under a moving tag such as `latest`, content may change while the source's version stands still.
  const isRelease = versionOfTag(wanted) !== undefined || /^[\^~<>]/.test(wanted);
  if (!isRelease || index.version === undefined || index.version !== earlier.version || digest === earlier.digest)
    return;
  throw new SkillociError(
    "digest-mismatch",
    `Version ${index.version} of ${name} is no longer what the lockfile holds`,
    {
      details: [`locked: ${earlier.digest}`, `served: ${digest}`],
      hint: `Ask the publisher why it changed. To take it anyway, run \`skilloci remove ${name}\` and pull it again.`,
    },
  );
}
