import type { Content } from "../bundle/content.ts";
import type { BundleIndex } from "../bundle/model.ts";
import { excludedHooks, selectParts } from "../bundle/parts.ts";
import type { Context } from "../context.ts";
import type { Component, Profile } from "../harness/profile.ts";
import { type HarnessReport, type Rendered, render } from "../harness/render.ts";
import { realPathOf } from "../install/boundary.ts";
import { unionOf } from "../install/claims.ts";
import type { Desired } from "../install/desired.ts";
import type { ManagedPath } from "../install/plan-place.ts";
import { withGitAttributes } from "../install/vendor.ts";
import type { State, Workspace } from "../project/workspace.ts";
import type { ResolvedEntry } from "../resolve/lock-entry.ts";
import type { Session } from "../session.ts";
import { codePlace, runsCode } from "../store/code.ts";
import { readProject, storePaths } from "../store/projects.ts";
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
  /** As the receipt names them: ids, and paths of YAML profiles. */
  readonly harnesses: readonly string[];
  readonly profiles: readonly Profile[];
  /** The ids of those whose files are committed. */
  readonly vendor: readonly string[];
}

export async function renderLocked(
  session: Session,
  target: InstallTarget,
  { name, locked, verified }: ResolvedEntry,
): Promise<RenderedBundle> {
  const { context } = session;
  const { artifact, signer, records } = verified;
  const bundle = selectParts(artifact.index, locked);
  const { ledger, project } = target.state;
  const uses = project.bundles.get(name)?.uses;
  // A project that was moved has no record of what it uses.
  const isInUse = (record: string): boolean =>
    uses?.includes(storePaths(context, [record])[0] ?? "") ??
    ledger.local.bundles.get(name)?.digest === artifact.digest;
  const { harnesses, records: adapterRecords } = await loadAdapters(session, artifact, target.profiles, isInUse);
  const skipped = excludedHooks(artifact.index, locked.exclude ?? []);
  const { desired, roots, reports } = renderAt(target, name, bundle, harnesses, context, skipped);
  // Rendered apart, so that the committed files do not depend on one colleague's further harnesses.
  const committed = harnesses.filter(({ profile }) => target.vendor.includes(profile.id));
  const vendored =
    committed.length > 0
      ? withGitAttributes(
          renderAt(target, name, bundle, committed, context, skipped).desired,
          name,
          target.workspace.root,
        )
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
  { workspace, state, vendor: vendored }: InstallTarget,
  name: string,
  bundle: BundleIndex,
  harnesses: Adapted["harnesses"],
  context: Context,
  excludedHooks: readonly number[] = [],
): Rendered {
  const ownedPaths = new Set(state.ledger.paths);
  const globally = workspace.scope === "project" ? readProject(context, realPathOf(context.dirs.config)) : undefined;
  const alsoAtUserScope = globally?.bundles.has(name) ? globally.harnesses : [];
  return render(
    {
      name,
      bundle,
      harnesses,
      scope: workspace.scope,
      project: workspace.root,
      ownedPaths,
      alsoAtUserScope,
      vendored,
      excludedHooks,
    },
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
