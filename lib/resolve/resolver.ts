import { gitIdentity, isGit, isGitReference } from "../git/name.ts";
import type { Locator, LockedBundle } from "../project/lockfile.ts";
import type { Workspace } from "../project/workspace.ts";
import type { Session } from "../session.ts";
import type { Deprecation } from "../trust/deprecation-model.ts";
import type { Signer } from "../trust/signer.ts";
import type { Artifact } from "./artifact.ts";
import type { PluginOptions } from "./git/marketplace.ts";
import type { UnverifiedVersion } from "./policy/revoked.ts";
import type { Verified } from "./signature.ts";
import type { ResolvedManifest, Trust } from "./verified.ts";

/** One kind of place that bundles come from. */
export interface Resolver {
  /** What a reference that someone typed leads to. */
  resolve(reference: string, options: PluginOptions, trustFor?: TrustFor): Promise<Resolution>;
  /** What a lockfile entry's `wanted` leads to now or, with `latest`, the highest stable version. */
  follow(locked: LockedBundle, latest: boolean): Promise<Resolution>;
  /** The other versions that exist. It fetches none of them. */
  survey(locked: LockedBundle): Promise<AvailableVersions>;
  /** Needs no request for a bundle that is installed. */
  verifyLocked(name: string, locked: LockedBundle, prefetch: boolean): Promise<Verified>;
  requireSignedBy(locked: LockedBundle, signers: readonly Signer[]): Promise<void>;
  /** For the revocation check. */
  lockedVersion(locked: LockedBundle): Promise<UnverifiedVersion>;
  /** Checked against its digest, and against no signature. */
  readLocked(locator: Locator): Promise<Artifact>;
}

/** Whom the user trusts for a repository, so that a range can tell whose deprecations count. */
export type TrustFor = (repository: string) => Trust;

/** One exact bundle, which nothing vouches for yet. */
export interface Resolution {
  readonly locator: Locator;
  /** What `update` should follow, where the reference says. */
  readonly wanted?: string;
  readonly tag?: string;
  /** Only for a bundle that has an OCI manifest. */
  readonly resolved?: ResolvedManifest;
  read(): Promise<Artifact>;
  /** Only for a git source: whether a lockfile entry gives these very files, from commits that the server will keep. */
  isLockedAs?(locked: LockedBundle): Promise<boolean>;
  /** Only for a git source: the same files, with what the lockfile is to pin for them. */
  withPins?(pins: Locator["serverPins"]): Resolution;
  /** With `prefetch`, the content is downloaded meanwhile. */
  verify(trust: Trust, prefetch?: boolean): Promise<Verified>;
}

interface ListedVersion {
  readonly version: string;
  readonly tag: string;
}

export interface AvailableVersions {
  readonly tags: readonly string[];
  /** The range that the entry follows, if it follows one. */
  readonly range?: string;
  /** Where a moving name, such as `latest`, points now, if that is no longer the locked bundle. */
  readonly moved?: string;
  /** Of the locked version. */
  readonly deprecated?: Deprecation;
  /** The first of these that is neither revoked nor deprecated. */
  firstAllowed?(versions: readonly ListedVersion[]): Promise<ListedVersion | undefined>;
}

export async function resolverFor(session: Session, workspace: Workspace, reference: string): Promise<Resolver> {
  if (isGitReference(reference.trim())) return (await import("./git/resolver.ts")).gitResolver(session);
  return (await import("./registry-resolver.ts")).registryResolver(session, workspace);
}

/** Whether two locators are versions of one bundle. */
export function isSameSource(a: Locator, b: Locator): boolean {
  const identityOf = ({ marketplace, plugin, ...own }: Locator): string => {
    const { repository, path } = marketplace ?? own;
    return JSON.stringify([isGit(repository) ? gitIdentity(repository) : repository, path, plugin]);
  };
  return identityOf(a) === identityOf(b);
}

export function describeSource({ repository, path, plugin }: Locator): string {
  return repository + (path ? `/${path}` : "") + (plugin ? ` (plugin ${plugin})` : "");
}
