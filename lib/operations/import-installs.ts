import type { CommonOptions } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { findOthers } from "../harness/profiles/installers/index.ts";
import type { OtherInstall } from "../harness/profiles/installers/model.ts";
import { lockOthers } from "../import/lock.ts";
import { type ImportPlan, planOf, takenOverBy } from "../import/plan.ts";
import type { RegistryOptions } from "../oci/open.ts";
import { chooseHarnesses, findHarnesses, type HarnessOptions, profilesOf } from "../project/harness-choice.ts";
import { type Project, withProject } from "../project/project.ts";
import { refuseHomeAsProject, type ScopeOptions } from "../project/workspace.ts";
import type { EntryOptions } from "../resolve/lock-entry.ts";
import { apply, preview, type WriteOptions } from "../sync/apply.ts";
import { renderAll, verifyAll } from "../sync/desired.ts";
import { type GateOptions, passGate, rememberPassed } from "../sync/gate/gate.ts";
import { withPackages } from "../sync/packages.ts";
import { besides, planChanges } from "../sync/plan.ts";
import { type InstallResult, installResult } from "../sync/result.ts";
import type { SettingsOptions } from "../sync/settings.ts";

export interface ImportOptions
  extends CommonOptions,
    ScopeOptions,
    HarnessOptions,
    Pick<EntryOptions, "allowUnpinned" | "policy">,
    GateOptions,
    SettingsOptions,
    WriteOptions,
    RegistryOptions {
  /** Asked about the plan, unless `approve` is true. Default: no. */
  readonly confirmImport?: (plan: ImportPlan) => Promise<boolean>;
}

export interface ImportResult extends ImportPlan {
  readonly dryRun: boolean;
  /** Other installers' records that could not be read. */
  readonly problems: readonly string[];
  /** Absent when there was nothing to take over. */
  readonly install?: InstallResult;
}

/** Locks what other installers put here, and installs it in place of their copies. */
export function importInstalls(options: ImportOptions = {}): Promise<ImportResult> {
  return withProject(options, async (found) => {
    const { session, context, workspace, state } = found;
    const { dryRun = false, approve, confirmImport, allowUnpinned } = options;
    refuseHomeAsProject(workspace, state, options, context);
    await session.refreshPolicy();
    const others = findOthers({ scope: workspace.scope, project: workspace.root, context });
    const installs = others.installs.map((install) => forHarnesses(install, options));
    const present = installs.length > 0 ? await verifyAll(found, []) : [];
    const locked = await lockOthers(found, installs, present, { allowUnpinned });
    // An import that was cut off may have taken the other installer's records out already.
    const hasWork = locked.imported.length > 0 || state.ledger.hasPending;
    const harnesses = hasWork ? await harnessesFor(found, locked.imported, options) : [];
    const takenOver = takenOverBy(found, locked, await profilesOf(found, harnesses, options.harnesses));
    const plan = await planOf(found, installs, locked, takenOver);
    const result = { ...plan, dryRun, problems: others.problems };
    if (!hasWork) return result;
    if (!dryRun && approve !== true && !(await confirmImport?.(plan))) throw new ImportRefused(plan);

    const project = { ...found, state: { ...state, takenOver } };
    const bundles = await verifyAll(project, locked.entries);
    const moves = locked.entries.map(({ name }) => ({ name, named: "unsigned" as const }));
    const passed = dryRun ? undefined : await passGate(project, bundles, moves, options);
    const ready = passed ? await withPackages(project, bundles) : bundles;
    const desired = await renderAll(project, ready, harnesses, options);
    const isBystander = besides(locked.imported.map(({ bundle }) => ({ name: bundle })));
    const planned = await planChanges(project, desired, { ...options, isBystander });
    const applied = passed ? await apply(project, planned) : preview(planned);
    if (passed) await rememberPassed(project, passed, planned);
    const install = await installResult(project, planned, applied);
    const advice = locked.imported.flatMap((one) => one.install.advice ?? []);
    return { ...result, install: { ...install, next: [...advice, ...install.next] } };
  });
}

export class ImportRefused extends SkillociError {
  readonly plan: ImportPlan;

  constructor(plan: ImportPlan) {
    super("needs-approval", "Taking these over needs your yes, so nothing was changed", {
      details: plan.imported.map(({ name, installer }) => `${name}, from ${installer}`),
      hint: "Nobody signed them. If you trust their sources, run the same command with --yes.",
    });
    this.plan = plan;
  }
}

function forHarnesses(install: OtherInstall, { harnesses }: HarnessOptions): OtherInstall {
  const isLeft = install.harness && harnesses?.length && !harnesses.includes(install.harness);
  return isLeft ? { ...install, source: { reason: `--harness does not name ${install.harness}` } } : install;
}

/** A harness whose plugin is taken over gets it back, whether or not it is detected. */
async function harnessesFor(
  project: Project,
  imported: readonly { readonly install: OtherInstall }[],
  options: HarnessOptions,
): Promise<string[]> {
  const own = imported.flatMap(({ install }) => install.harness ?? []);
  const chosen = await (own.length > 0 ? findHarnesses : chooseHarnesses)(project, options);
  return [...new Set([...chosen, ...own])].sort();
}
