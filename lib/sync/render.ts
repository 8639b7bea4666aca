import type { Content } from "../bundle/content.ts";
import type { BundleIndex } from "../bundle/model.ts";
import { selectParts } from "../bundle/parts.ts";
import type { Context } from "../context.ts";
import type { Component, Profile } from "../harness/profile.ts";
import { type HarnessReport, type Rendered, render } from "../harness/render.ts";
import { realPathOf } from "../install/boundary.ts";
import { unionOf } from "../install/claims.ts";
import type { Desired } from "../install/desired.ts";
import type { ManagedPath } from "../install/plan-place.ts";
import { withGitAttributes } from "../install/vendor.ts";
import type { LockedBundle } from "../project/lockfile.ts";
import type { State, Workspace } from "../project/workspace.ts";
import type { Verified } from "../resolve/signature.ts";
import type { Session } from "../session.ts";
import { codePlace, runsCode } from "../store/code.ts";
import { readProject } from "../store/projects.ts";
import type { Records } from "../store/records.ts";
import { type Adapted, loadAdapters } from "./adapters.ts";

/** One bundle as it should stand in a workspace and in the store. */
export interface RenderedBundle {
  readonly name: string;
  /** Cut to the locked subset of skills. */
  readonly bundle: BundleIndex;
  readonly digest?: string;
  readonly signer?: string;
  readonly linkedRoot?: string;
  readonly content: Content;
  readonly desired: Desired;
  /** The part of `desired` that the team commits. */
  readonly vendored?: Desired;
  readonly roots: readonly string[];
  readonly reports: readonly HarnessReport[];
  /** Signed metadata, for checking offline. */
  readonly records: Records;
  /** Adapter files, which the launcher reads too. */
  readonly adapterRecords: Records;
  readonly code?: ManagedPath;
}

/** Where, and for which harnesses. */
export interface InstallTarget {
  readonly workspace: Workspace;
  readonly state: State;
  readonly profiles: readonly Profile[];
  /** The ids of those whose files are committed. */
  readonly vendor: readonly string[];
}

export async function renderLocked(
  session: Session,
  site: InstallTarget,
  name: string,
  locked: LockedBundle,
  verified: Verified,
): Promise<RenderedBundle> {
  const { context } = session;
  const { artifact, signer, records } = verified;
  const bundle = selectParts(artifact.index, locked);
  const { harnesses, records: adapterRecords } = await loadAdapters(session, artifact, site.profiles);
  const { desired, roots, reports } = renderAt(site, name, bundle, harnesses, context);
  // Rendered apart, so that the committed files do not depend on one colleague's further harnesses.
  const committed = harnesses.filter(({ profile }) => site.vendor.includes(profile.id));
  const vendored =
    committed.length > 0
      ? withGitAttributes(renderAt(site, name, bundle, committed, context).desired, name, site.workspace.root)
      : undefined;
  return {
    name,
    bundle,
    digest: artifact.digest,
    signer: signer ?? undefined,
    content: artifact.content,
    desired: vendored ? unionOf(vendored, desired) : desired,
    vendored,
    roots,
    reports,
    records,
    adapterRecords,
    code: runsCode(bundle) ? codePlace(context, name, artifact.codeId(), artifact.index) : undefined,
  };
}

export function renderAt(
  { workspace, state }: InstallTarget,
  name: string,
  bundle: BundleIndex,
  harnesses: Adapted["harnesses"],
  context: Context,
): Rendered {
  const ownedPaths = new Set(state.ledger.paths);
  const globally = workspace.scope === "project" ? readProject(context, realPathOf(context.dirs.config)) : undefined;
  const alsoAtUserScope = globally?.bundles.has(name) ? globally.harnesses : [];
  return render(
    { name, bundle, harnesses, scope: workspace.scope, project: workspace.root, ownedPaths, alsoAtUserScope },
    context,
  );
}

/** The kinds of component that were written for one harness. */
export function loadedComponents(install: readonly RenderedBundle[], { id }: Profile): Component[] {
  const reported = install
    .flatMap(({ reports }) => reports.filter(({ harness }) => harness === id))
    .flatMap(({ components }) => components);
  return [
    ...new Set(
      reported.filter(({ tier }) => tier === "verified" || tier === "declared").map(({ component }) => component),
    ),
  ];
}
