import type { Locator, LockedBundle } from "../project/lockfile.ts";
import type { Workspace } from "../project/workspace.ts";
import type { Session } from "../session.ts";
import type { Signer } from "../trust/signer.ts";
import type { Artifact } from "./artifact.ts";
import type { Verified } from "./signature.ts";
import type { ResolvedManifest, Trust } from "./verified.ts";

/** One kind of place that bundles come from. */
export interface Resolver {
  /** What a reference that someone typed leads to. */
  resolve(reference: string): Promise<Resolution>;
  /** What a lockfile entry's `wanted` leads to now or, with `latest`, the highest stable version. */
  follow(locked: LockedBundle, latest: boolean): Promise<Resolution>;
  /** What there is beside the locked bundle, without fetching any of it. */
  survey(locked: LockedBundle): Promise<Survey>;
  /** Needs no request for a bundle that is installed. */
  verifyLocked(name: string, locked: LockedBundle, prefetch: boolean): Promise<Verified>;
  requireSignedBy(locked: LockedBundle, signers: readonly Signer[]): Promise<void>;
  /** Checked against its digest, and against no signature. */
  readLocked(locator: Locator): Promise<Artifact>;
}

/** One exact bundle, which nothing vouches for yet. */
export interface Resolution {
  readonly locator: Locator;
  /** What `update` should follow, where the reference says. */
  readonly wanted?: string;
  readonly tag?: string;
  /** Only for a bundle that has an OCI manifest. */
  readonly resolved?: ResolvedManifest;
  read(): Promise<Artifact>;
  /** With `prefetch`, the content is downloaded meanwhile. */
  verify(trust: Trust, prefetch?: boolean): Promise<Verified>;
}

export interface Survey {
  readonly tags: readonly string[];
  /** The range that the entry follows, if it follows one. */
  readonly range?: string;
  /** Where a moving name, such as `latest`, points now, if that is no longer the locked bundle. */
  readonly moved?: string;
}

export async function resolverFor(session: Session, workspace: Workspace, _reference: string): Promise<Resolver> {
  return (await import("./registry-resolver.ts")).registryResolver(session, workspace);
}
