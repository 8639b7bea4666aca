import type { Capability } from "../bundle/capabilities/model.ts";
import { NAME_PATTERN } from "../bundle/paths.ts";
import type { BundleContents } from "../bundle/summary.ts";
import { SkillociError } from "../errors.ts";
import { gitIdentity } from "../git/name.ts";
import type { Locator, LockedBundle, Lockfile } from "../project/lockfile.ts";
import type { State, Workspace } from "../project/workspace.ts";
import type { Session } from "../session.ts";
import type { TrustOptions } from "../trust/signer.ts";
import type { Artifact } from "./artifact.ts";
import { refuseFolder } from "./folder-reference.ts";
import type { PluginOptions } from "./git/marketplace.ts";
import { entryOf, withServersPinned } from "./locking.ts";
import { describeSource, isSameSource, type Resolution, resolverFor } from "./resolver.ts";
import { choosesOnlyParts, lockedResolution } from "./same-version.ts";
import type { Verified } from "./signature.ts";
import { isAsked, trustAmong, trustFromOptions } from "./verified.ts";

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
  /** Accept a git source's servers that cannot be pinned. Default: they are left out. */
  readonly allowUnpinned?: boolean;
  /** Asked about a new git source, unless `allowUnsigned` is set. Default: no. */
  readonly confirmUnsigned?: (source: UnsignedSource) => Promise<boolean>;
}

export interface EntryOptions extends TrustOptions, GitOptions {
  /** Lock the bundle under this name instead of its own. */
  readonly as?: string;
  /** Install only these skills, those chosen before, and what they require. `["*"]` takes all again. */
  readonly skills?: readonly string[];
  /** Parts to leave out, besides those that the lockfile lists. `"none"` empties that list first. */
  readonly exclude?: readonly string[];
}

/** A lockfile entry that is about to be written, and the bundle behind it. */
export interface ResolvedEntry {
  readonly name: string;
  readonly locked: LockedBundle;
  readonly verified: Verified;
  /** The store folders of packages that could not be downloaded. Default: as at the last pull. */
  readonly unavailable?: readonly string[];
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
  const resolver = await resolverFor(session, workspace, text);
  const found = await resolver.resolve(
    text,
    options,
    trustAmong(asked, () => lock.bundles.values()),
  );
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

  const staysPut = earlierName && earlier && (await choosesOnlyParts(text, found, earlier, options));
  const chosen = staysPut ? lockedResolution(resolver, earlierName, earlier) : found;
  const pinned = await withServersPinned(session, workspace, chosen, earlier, options);
  const verified = await pinned.verify(trust, true);
  const { format } = verified.artifact;
  const name = options.as ?? earlierName ?? firstName(verified.artifact, found.locator, lock);
  const namesake = lock.bundles.get(name);
  if (namesake && !earlier) {
    throw new SkillociError(
      "conflict",
      `The name ${name} is taken by ${describeSource(namesake)}, so ${describeSource(found.locator)} cannot have it`,
      { advice: (command) => `Add \`--as OTHER-NAME\` to keep both, or run ${command("remove", name)} first.` },
    );
  }
  const entry = await entryOf(session, workspace, { name, found: pinned, verified, trust, earlier }, options);
  if (format === "git" && !trust.unsigned)
    await (await import("./git/checks.ts")).requireConsent(
      session,
      chosen.locator,
      verified.artifact,
      entry.locked,
      options,
    );
  return earlier ? atLockedCommit(entry, found, earlier) : entry;
}

/** Naming a git source again moves it no further than `update` would: not for a commit elsewhere in its repository. */
async function atLockedCommit(entry: ResolvedEntry, found: Resolution, earlier: LockedBundle): Promise<ResolvedEntry> {
  const { locked } = entry;
  const { commit, marketplace, digest, wanted } = earlier;
  const isSame = locked.digest === digest && locked.wanted === wanted && (await found.isLockedAs?.(earlier));
  return isSame ? { ...entry, locked: { ...locked, commit, ...(marketplace && { marketplace }) } } : entry;
}

/** Many folders are called `skills`, so where such a name is taken, the folders above it are put in front. */
function firstName({ index, isUnnamed }: Artifact, { repository, path }: Locator, { bundles }: Lockfile): string {
  if (!isUnnamed || !bundles.has(index.name)) return index.name;
  const above = [...gitIdentity(repository).split("/").slice(1), ...(path?.split("/") ?? [])].slice(0, -1);
  const longer = above.map((_, count) => [...above.slice(-count - 1), index.name].join("-").replace(/^\W+/, ""));
  return longer.find((name) => NAME_PATTERN.test(name) && !bundles.has(name)) ?? index.name;
}
