import type { Capabilities } from "../bundle/capabilities/model.ts";
import type { Content } from "../bundle/content.ts";
import type { BundleIndex } from "../bundle/model.ts";
import { excludedHooks, namedHooks, type Selection, selectParts, switchableOff } from "../bundle/parts.ts";
import type { Context } from "../context.ts";
import { type HarnessReport, type Rendered, type RenderInput, render } from "../harness/place/render.ts";
import { withoutPlugins } from "../harness/plugin-dialect.ts";
import type { Component, Profile } from "../harness/profile.ts";
import { unionOf } from "../install/claims.ts";
import type { Desired } from "../install/desired.ts";
import type { TakenOver } from "../install/plan.ts";
import type { ManagedPath } from "../install/plan-place.ts";
import { withGitAttributes } from "../install/vendor.ts";
import type { PackageSource } from "../pins/carry/lookup.ts";
import { type Choices, disabledIn } from "../project/choices.ts";
import { otherHomes } from "../project/harness-homes.ts";
import type { State, Workspace } from "../project/workspace.ts";
import type { Artifact } from "../resolve/artifact.ts";
import { capabilitiesOf, scannedIndex, scanRecords } from "../resolve/capabilities.ts";
import type { ResolvedEntry } from "../resolve/lock-entry.ts";
import type { Session } from "../session.ts";
import type { SettingState } from "../settings/resolve.ts";
import { sharedStates, withFilledUrls } from "../settings/texts.ts";
import { codePlace, runsCode } from "../store/code.ts";
import { type GuardFiles, guardFilesPath } from "../store/guard-files.ts";
import type { HookRoute } from "../store/hooks.ts";
import { bundleKey } from "../store/key.ts";
import { readProject, storePaths } from "../store/projects.ts";
import type { Records } from "../store/records.ts";
import { realPathOf } from "../support/files.ts";
import { type Adapted, adapterRecordPath, loadAdapters } from "./adapters.ts";
import { guardFilesOf } from "./guard-files.ts";
import { launchIdsOf } from "./leftovers.ts";
import { withoutUnavailable } from "./packages.ts";
import { withoutRivals } from "./placeable.ts";
import { type SettingsOptions, settingsFor } from "./settings.ts";
import { type Withheld, withheldFrom, withheldReport } from "./withheld.ts";

/** One bundle as it should stand in a workspace and in the store. */
export interface RenderedBundle {
  readonly name: string;
  /** See `bundleKey`. */
  readonly key: string;
  /** Cut to the parts that are installed. */
  readonly bundle: BundleIndex;
  readonly selection?: Selection;
  readonly settings: readonly SettingState[];
  /** What those parts can do. */
  readonly capabilities: () => Promise<Capabilities>;
  /** The parts that this user switched off. */
  readonly disabled?: readonly string[];
  /** The positions of the hooks among them. */
  readonly disabledHooks?: readonly number[];
  /** The names of all the bundle's hooks, by position. Default: those of `bundle`. */
  readonly hookNames?: readonly string[];
  readonly digest?: string;
  readonly signer?: string;
  readonly linkedRoot?: string;
  /** This digest is installed, but not by this build of skilloci. */
  readonly isFromOtherBuild?: boolean;
  readonly content: Content;
  readonly desired: Desired;
  /** The part of `desired` that the team commits. */
  readonly vendored?: Desired;
  readonly roots: readonly string[];
  readonly reports: readonly HarnessReport[];
  readonly routes: readonly HookRoute[];
  /** The harnesses that do not get it. */
  readonly withheld?: readonly Withheld[];
  /** The store folders of packages that could not be downloaded. */
  readonly unavailable?: readonly string[];
  /** What is left out for want of them. */
  readonly lacking?: readonly string[];
  readonly guardFiles?: GuardFiles;
  /** Signed metadata and the adapters, for checking offline. */
  readonly records: Records;
  /** The adapter files that the launcher reads. */
  readonly adapterRecords: Records;
  readonly code?: ManagedPath;
  /** Where its attached packages would be. */
  readonly packages?: PackageSource;
  readonly launchIds?: () => readonly string[];
}

/** Where, and for which harnesses. */
export interface InstallTarget {
  readonly workspace: Workspace;
  /** `import` adds what it takes over. */
  readonly state: State & { readonly takenOver?: TakenOver };
  /** As the receipt names them: ids, and paths of YAML profiles. */
  readonly harnesses: readonly string[];
  readonly profiles: readonly Profile[];
  /** The ids of those whose files are committed. */
  readonly vendor: readonly string[];
  readonly choices: Choices;
}

export async function renderLocked(
  session: Session,
  target: InstallTarget,
  { name, locked, verified, unavailable = target.state.project.bundles.get(name)?.unavailable ?? [] }: ResolvedEntry,
  neighbours: RenderInput["neighbours"],
  options: SettingsOptions,
): Promise<RenderedBundle> {
  const { context } = session;
  const { artifact, signer, records } = verified;
  const { index } = artifact;
  const team = selectParts(index, locked);
  const disabled = disabledIn(target.choices, name).filter((part) => switchableOff(team).includes(part));
  const selection = { skills: locked.skills, exclude: [...(locked.exclude ?? []), ...disabled] };
  // A hook's entry stays, and the launcher skips it.
  const enabled = selectParts(team, { exclude: disabled.filter((part) => !part.startsWith("hook:")) });
  const { bundle: own, lacking } = withoutUnavailable(enabled, unavailable, context);
  const claims = target.state.ledger.owned.flatMap(([owner, owned]) => (owner === name ? [owned] : []));
  const adapters = await loadAdapters(session, artifact, adapterProfiles(target), claims);
  const { list } = await capabilitiesOf(session, artifact, locked);
  const guarded = selectParts(await scannedIndex(session, artifact), locked);
  const withheld = withheldFrom(guarded, target.profiles, target.workspace.scope);
  const harnesses = adapters.harnesses.filter(({ profile }) => !withheld.some((one) => one.profile === profile));
  const guardFiles = await guardFilesOf(session, artifact);
  const guardList = guardFiles
    ? [[guardFilesPath(context, artifact.codeId()), Buffer.from(JSON.stringify(guardFiles))] as const]
    : [];
  const key = bundleKey(index.name, locked.repository, target.workspace.folder);
  const settings = await settingsFor({ name, key, digest: artifact.digest }, own, options, context);
  const more = { key, settings, neighbours, excludedHooks: excludedHooks(index, locked.exclude ?? []) };
  const { desired, roots, reports, routes } = renderAt(target, name, own, harnesses, context, {
    ...more,
    unserved: withheld.map(({ profile }) => profile),
  });
  reports.push(...withheld.map((one) => withheldReport(own, one)));
  // Rendered apart, so that the committed files do not depend on one colleague's harnesses and choices.
  const committed = harnesses.filter(({ profile }) => target.vendor.includes(profile.id));
  const vendored =
    committed.length > 0
      ? withGitAttributes(
          renderAt(target, name, team, committed, context, { ...more, committed: true }).desired,
          name,
          target.workspace.root,
        )
      : undefined;
  const { bundle } = withoutUnavailable(selectParts(index, selection), unavailable, context);
  const { repository } = artifact;
  return {
    ...{ name, key, settings, bundle, selection, disabled, roots, reports, routes, vendored, withheld, guardFiles },
    ...(lacking.length > 0 && { unavailable, lacking }),
    records: new Map([...records, ...adapters.kept, ...(await scanRecords(session, artifact))]),
    capabilities: () => capabilitiesOf(session, artifact, selection),
    isFromOtherBuild: isFromOtherBuild(target, name, artifact, context),
    disabledHooks: excludedHooks(index, disabled),
    hookNames: namedHooks(index.components.hooks).map((hook) => hook.name),
    digest: artifact.digest,
    signer: signer ?? undefined,
    content: adapters.content,
    desired: vendored ? unionOf(vendored, desired) : desired,
    adapterRecords: new Map([...adapters.records, ...guardList]),
    code: runsCode(team, list) ? codePlace(context, name, artifact.codeId(), index) : undefined,
    packages: repository && { digest: artifact.digest, target: () => repository.target() },
    launchIds: () => [
      ...launchIdsOf(artifact),
      ...adapters.harnesses.flatMap(({ adapter }) => adapter.files.map(({ sha256 }) => sha256)),
    ],
  };
}

export function adapterProfiles({ profiles, vendor }: InstallTarget): Profile[] {
  return profiles.map((profile) => (vendor.includes(profile.id) ? withoutPlugins(profile) : profile));
}

export function renderAt(
  { workspace, state, vendor: vendored, profiles, choices }: InstallTarget,
  name: string,
  bundle: BundleIndex,
  harnesses: Adapted["harnesses"],
  context: Context,
  more: Pick<
    RenderInput,
    "key" | "settings" | "excludedHooks" | "neighbours" | "committed" | "unserved" | "linkedRoot"
  > = {},
): Rendered {
  const { scope, root: project } = workspace;
  const ownedPaths = new Set(state.ledger.paths);
  const ownedEntries = state.ledger.owned.flatMap(([, { entries }]) => entries);
  const globally = scope === "project" ? readProject(context, realPathOf(context.dirs.config)) : undefined;
  const alsoAtUserScope = globally?.bundles.has(name) ? globally.harnesses : [];
  const input = {
    name,
    bundle,
    harnesses,
    scope,
    project,
    ownedPaths,
    ownedEntries,
    takenEntries: state.takenOver?.entries,
    alsoAtUserScope,
    vendored,
    ...more,
  };
  const here = render(input, context);
  const elsewhere = otherHomes(choices.homes ?? [], profiles, context).map((home) => render(input, home));
  const { desired, warnings } = withoutRivals(
    elsewhere.reduce((all, other) => unionOf(all, other.desired), here.desired),
  );
  here.reports[0]?.warnings.push(...warnings);
  const { settings = [] } = more;
  return {
    desired: withFilledUrls(desired, vendored.length > 0 ? sharedStates(settings) : settings),
    roots: [here, ...elsewhere].flatMap(({ roots }) => roots),
    reports: here.reports,
    routes: here.routes,
  };
}

function isFromOtherBuild(target: InstallTarget, name: string, artifact: Artifact, context: Context): boolean {
  const { state } = target;
  const installed = state.ledger.local.bundles.get(name) ?? state.ledger.vendor.bundles.get(name);
  const ours = storePaths(
    context,
    adapterProfiles(target).map((profile) => adapterRecordPath(artifact, profile, context)),
  );
  const uses = state.project.bundles.get(name)?.uses ?? [];
  return installed?.digest === artifact.digest && !ours.some((record) => uses.includes(record));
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
