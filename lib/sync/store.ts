import { rmSync } from "node:fs";
import { basename, join } from "node:path";
import type { Capabilities } from "../bundle/capabilities/model.ts";
import type { Context } from "../context.ts";
import type { Difference } from "../install/difference.ts";
import { shownSecrets } from "../launch/confine/grants.ts";
import { type DisabledHooks, disabledHooksFolder } from "../launch/disabled.ts";
import { linkDependencies, wrongLinks } from "../pins/dependencies.ts";
import { saveChoices } from "../project/choices.ts";
import { inspectCode, installCode } from "../store/code.ts";
import { type ProjectRecord, saveProject, storePaths, type Usage } from "../store/projects.ts";
import { saveRecords, unsavedRecords } from "../store/records.ts";
import { shownSecretsPath } from "../store/runtime.ts";
import { sha256 } from "../support/digest.ts";
import type { DesiredState } from "./compare.ts";
import { handOver } from "./hand-over.ts";
import { installLauncher, needsLauncher } from "./launcher.ts";
import type { RenderedBundle } from "./render.ts";

/** Puts the code that the bundles run into the store. It writes nothing where that is intact. */
export async function storeCode(desired: DesiredState, force: boolean, context: Context): Promise<void> {
  if (desired.install.some(needsLauncher)) installLauncher(context);
  for (const { code, capabilities, content, bundle, packages } of desired.install) {
    if (!code) continue;
    await installCode(code, content, force, context);
    saveShownSecrets(basename(code.path), await capabilities(), context);
    await (await import("../pins/install.ts")).installPinned(bundle, context, packages, force);
    linkDependencies(bundle.pins, code.path, context);
  }
  handOver(desired, await projectAfter(desired, context), context);
}

/** The launcher passes a part the secrets that its review listed. Other projects may have chosen other parts. */
function saveShownSecrets(codeId: string, { list }: Capabilities, context: Context): void {
  const shown = new Map<string, string[]>();
  for (const { kind, part, name } of list)
    if (kind === "secret" && part) shown.set(part, [...(shown.get(part) ?? []), name]);
  const all = { ...shownSecrets(codeId, context), ...Object.fromEntries(shown) };
  if (shown.size > 0) saveRecords(new Map([[shownSecretsPath(codeId, context), Buffer.from(JSON.stringify(all))]]));
}

export function storeRecords({ install, workspace, choices, harnesses }: DesiredState, context: Context): void {
  const { folder, scope } = workspace;
  for (const { records, adapterRecords, code, disabledHooks: hooks = [] } of install) {
    saveRecords(new Map([...records, ...adapterRecords]));
    if (!code) continue;
    const file = join(disabledHooksFolder(context, basename(code.path)), `${sha256(folder)}.json`);
    const record: DisabledHooks = { folder, scope, hooks };
    if (hooks.length > 0) saveRecords(new Map([[file, Buffer.from(JSON.stringify(record))]]));
    else rmSync(file, { force: true });
  }
  saveChoices(context, folder, { ...choices, harnesses });
}

/** The project's record as it will be after the plan is applied. */
export async function projectAfter(
  { state, install, remove, harnesses, lock }: DesiredState,
  context: Context,
): Promise<ProjectRecord> {
  const bundles = new Map<string, Usage>([...state.project.bundles].filter(([name]) => !remove.includes(name)));
  // Still locked, so the project stays known to `status --all` and `enforce`.
  for (const name of remove)
    if (lock.bundles.has(name)) {
      const { uses = [], key } = state.project.bundles.get(name) ?? {};
      bundles.set(name, { uses, key });
    }
  for (const {
    name,
    key,
    bundle,
    code,
    records,
    adapterRecords,
    digest,
    linkedRoot,
    selection,
    unavailable,
  } of install) {
    const running = code ? [code.path, ...(await import("../pins/install.ts")).pinnedFolders(bundle, context)] : [];
    bundles.set(name, {
      uses: storePaths(context, [...records.keys(), ...adapterRecords.keys(), ...running]),
      key,
      ...(!linkedRoot && { repository: lock.bundles.get(name)?.repository, digest }),
      linkedRoot,
      selection,
      unavailable,
    });
  }
  return { ...state.project, harnesses, bundles };
}

/** While files change, both the old and the new version must be safe from pruning. */
export function saveProjectInTransit(before: ProjectRecord, after: ProjectRecord): void {
  const bundles = new Map(before.bundles);
  for (const [name, usage] of after.bundles) {
    bundles.set(name, {
      ...usage,
      uses: [...new Set([...(before.bundles.get(name)?.uses ?? []), ...usage.uses])].sort(),
    });
  }
  saveProject({ ...after, bundles });
}

/** How what the launcher would run departs from the signed bundle. */
export async function inspectStore(
  { name, bundle, code, adapterRecords }: RenderedBundle,
  context: Context,
): Promise<Difference[]> {
  const launches = code !== undefined || (bundle.components.router ?? bundle.components.instructions) !== undefined;
  const records = unsavedRecords(adapterRecords).filter(({ problem }) => launches || problem === "modified");
  const pinned = code ? await (await import("../pins/install.ts")).verifyPinned(bundle, context) : [];
  return [
    ...(code ? inspectCode(code, context) : []),
    ...(code ? wrongLinks(bundle.pins, code.path, context) : []).map(({ path }) => ({
      bundle: name,
      path,
      problem: "missing" as const,
    })),
    ...[...records, ...pinned].map(({ path, problem }) => ({ bundle: name, path, problem })),
  ];
}
