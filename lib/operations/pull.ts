import type { CommonOptions } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { readAhead } from "../install/read-ahead.ts";
import type { RegistryOptions } from "../oci/open.ts";
import type { HarnessOptions } from "../project/harness-choice.ts";
import { chooseHarnesses } from "../project/harness-choice.ts";
import { boundaryOf, type Project, type WritableProject, withProject } from "../project/project.ts";
import { nothingLocked, refuseHomeAsProject, type ScopeOptions } from "../project/workspace.ts";
import type { EntryOptions, ResolvedEntry } from "../resolve/lock-entry.ts";
import { Unreachable } from "../resolve/unreachable.ts";
import { listOf } from "../support/values.ts";
import { apply, preview, type WriteOptions } from "../sync/apply.ts";
import { lockWith, renderAll, verifyAll } from "../sync/desired.ts";
import { type GateOptions, passGate, rememberPassed } from "../sync/gate/gate.ts";
import type { Move } from "../sync/gate/questions.ts";
import { withPackages } from "../sync/packages.ts";
import { besides, planChanges } from "../sync/plan.ts";
import { type InstallResult, installResult } from "../sync/result.ts";
import type { SettingsOptions } from "../sync/settings.ts";
import { signersFromOptions } from "../trust/signer.ts";

export interface PullOptions
  extends CommonOptions,
    ScopeOptions,
    HarnessOptions,
    Omit<EntryOptions, "plugin">,
    GateOptions,
    SettingsOptions,
    WriteOptions,
    RegistryOptions {
  /** A bundle to add to the lockfile or move in it. Without one, the locked digests are installed. */
  readonly reference?: string;
  /** One plugin of a marketplace in git, or several. Each becomes a bundle. */
  readonly plugin?: string | readonly string[];
  /** Record that the installed files of these harnesses are committed. */
  readonly vendor?: boolean;
  /** For automation: install the lockfile as far as this user accepted it before, and overwrite no edit. */
  readonly auto?: boolean;
}

export type PullResult = InstallResult;

/** Resolves, verifies, renders for each harness, and makes the disk match. */
export async function pull(options: PullOptions = {}): Promise<PullResult> {
  refuseMixedOptions(options);
  if (options.auto) return (await import("../sync/auto.ts")).pullAuto(options);
  return Unreachable.passOver((unreachable) =>
    withProject({ ...options, merge: true }, (project) => pullReachable(project, options, unreachable)),
  );
}

async function pullReachable(
  project: WritableProject,
  options: PullOptions,
  unreachable: Unreachable,
): Promise<PullResult> {
  const { reference, dryRun } = options;
  requireSomethingToPull(project, options);
  const ahead = readAhead(project.state.ledger, boundaryOf(project.workspace));
  await project.session.refreshPolicy();
  const added = reference === undefined ? [] : await resolveNamed(project, reference, options);
  for (const { name } of added) unreachable.needed.add(name);
  // Without a reference, a signer's flags are a further demand on what is locked.
  const alsoSignedBy = reference === undefined ? await signersFromOptions(options, project.context) : [];
  const bundles = await verifyAll(project, added, alsoSignedBy, unreachable);
  const moves = dryRun ? [] : await Promise.all(added.map((entry) => moveOf(project, entry, options)));
  const passed = dryRun ? undefined : await passGate(project, bundles, moves, options);
  const harnesses = await chooseHarnesses(project, options);
  const ready = passed ? await withPackages(project, bundles) : bundles;
  const desired = await renderAll(project, ready, harnesses, options, unreachable);
  const planned = await planChanges(
    project,
    { ...desired, readAhead: ahead },
    { ...options, isBystander: besides(added) },
  );
  const applied = passed ? await apply(project, planned) : preview(planned);
  if (passed) await rememberPassed(project, passed, planned);
  return installResult(project, planned, applied);
}

function refuseMixedOptions(options: PullOptions): void {
  const { reference, skills, exclude, as, plugin, signersFromPolicy } = options;
  if (reference === undefined && (skills?.length || exclude?.length || as || plugin || signersFromPolicy)) {
    throw new SkillociError(
      "invalid-input",
      "That option changes the lockfile's entry for a bundle, so it needs a reference",
      {
        advice: (command) => `Name the bundle, as in ${command("pull", "ghcr.io/org/skills:1.2.3 --skill NAME")}.`,
      },
    );
  }
  if (listOf(plugin).length > 1 && (skills?.length || exclude?.length || as)) {
    throw new SkillociError("invalid-input", "--skill, --exclude and --as are for one bundle, and each plugin is one", {
      hint: "Pull that plugin on its own.",
    });
  }
  const { auto, force, vendor, dryRun, key, identity, allowUnsigned } = options;
  if (auto && (reference !== undefined || force || vendor || dryRun || key || identity || allowUnsigned)) {
    throw new SkillociError("invalid-input", "--auto only follows the lockfile, as far as you accepted it before", {
      hint: "Leave out --auto, or the reference and the options that choose or force something.",
    });
  }
}

function requireSomethingToPull({ workspace, state, context }: Project, options: PullOptions): void {
  if (options.reference === undefined && !state.lockBytes && !state.ledger.hasPending)
    throw nothingLocked(workspace, state);
  refuseHomeAsProject(workspace, state, options, context);
}

async function resolveNamed(
  { session, workspace, state }: Project,
  reference: string,
  options: PullOptions,
): Promise<ResolvedEntry[]> {
  const { resolveEntry } = await import("../resolve/lock-entry.ts");
  const plugins = new Set(listOf(options.plugin));
  const entries: ResolvedEntry[] = [];
  for (const plugin of plugins.size > 0 ? plugins : [undefined]) {
    const soFar = { ...state, lock: lockWith(state.lock, entries) };
    entries.push(await resolveEntry(session, workspace, soFar, reference, { ...options, plugin }));
  }
  return entries;
}

/** Moving a bundle that is locked already is an update, and is reviewed like one unless its signer is named. */
async function moveOf(
  { session, context, workspace, state }: Project,
  entry: ResolvedEntry,
  options: PullOptions,
): Promise<Move> {
  const { name } = entry;
  const { exclude, allowUnsigned } = options;
  if ((await signersFromOptions(options, context)).length > 0) return { name, exclude, named: "signer" };
  const move: Move = { name, exclude, named: allowUnsigned ? "unsigned" : undefined };
  const earlier = state.lock.bundles.get(name);
  if (!earlier) return move;
  return { ...move, review: await (await import("../resolve/review.ts")).review(session, workspace, earlier, entry) };
}
