import { SkillociError } from "../errors.ts";
import { isSettled } from "../launch/stamp.ts";
import { counts, findHarnesses, type HarnessOptions, installedHarnesses } from "../project/harness-choice.ts";
import type { LockedBundle } from "../project/lockfile.ts";
import { inWorkspace, type Project, type WritableProject } from "../project/project.ts";
import { findWorkspace, type ScopeOptions } from "../project/workspace.ts";
import type { ResolvedEntry } from "../resolve/lock-entry.ts";
import { type ForbiddenBundle, forbiddenBundles } from "../resolve/policy/forbidden.ts";
import { Unreachable } from "../resolve/unreachable.ts";
import { verifyLocked } from "../resolve/verified.ts";
import { type SessionOptions, withSession } from "../session.ts";
import { type Applied, apply } from "./apply.ts";
import { renderAll } from "./desired.ts";
import { evict } from "./evict.ts";
import { withKnownSigners } from "./gate/accepted.ts";
import { openQuestions, rememberPassed } from "./gate/gate.ts";
import { bundleWithDisputedGuards } from "./gate/guards.ts";
import type { Question } from "./gate/questions.ts";
import { leftAsItIs } from "./gate/reasons.ts";
import { describeLacking, withPackages } from "./packages.ts";
import { planChanges } from "./plan.ts";
import { type InstallResult, installResult } from "./result.ts";
import { describeWithheld } from "./withheld.ts";

type AutoOptions = SessionOptions & ScopeOptions & Pick<HarnessOptions, "harnesses">;

/** Someone is waiting for git or for a session to start. */
const TIMEOUTS = { silence: 5000, total: 120_000 };

/** `pull --auto`: the steps of a pull, for when nobody can be asked. */
export function pullAuto(options: AutoOptions): Promise<InstallResult> {
  // Warnings would repeat at every checkout. What matters is in the result's one line.
  return withSession({ ...options, timeouts: TIMEOUTS, onProgress: undefined }, async (session) => {
    const workspace = findWorkspace(options, session.context);
    const idle = {
      ...{ dryRun: false, lockfile: workspace.lockfile, lockfileChanged: false },
      ...{ changes: [], backups: [], committable: [], bundles: [], next: [] },
    };
    if (!options.policy && isSettled(options, session.context)) return idle;

    // First, so that a revocation takes effect whatever else the lockfile asks for.
    const recall = await inWorkspace(session, workspace, { salvage: true }, async (project) => {
      if (!project.state.lockBytes && project.state.ledger.owned.length === 0) return undefined;
      await session.refreshPolicy("when-due");
      const forbidden = await forbiddenBundles(session, workspace, project.state);
      const names = forbidden.flatMap(({ name, installed }) => (installed ? [name] : []));
      return { forbidden, evicted: names.length > 0 ? await evict(project, names) : idle };
    });
    if (!recall) return idle;

    const { forbidden, evicted } = recall;
    const reasons = forbidden.map(({ name, reason }) => `${name} is not installed: ${reason}`);
    const pulled = await inWorkspace(session, workspace, {}, (project) => follow(project, forbidden, options)).catch(
      (error: unknown): InstallResult => {
        if (evicted.changes.length === 0 || !(error instanceof SkillociError)) throw error;
        return { ...idle, notice: error.message };
      },
    );
    return withEviction(pulled, evicted, reasons);
  });
}

async function follow(
  project: WritableProject,
  forbidden: readonly ForbiddenBundle[],
  options: AutoOptions,
): Promise<InstallResult> {
  const disputed = bundleWithDisputedGuards(project);
  if (disputed) {
    throw new SkillociError(
      "needs-approval",
      `A receipt misstates what ${disputed} installed, so nothing was changed`,
      {
        advice: (command) => `Find out who changed ${project.workspace.stateFolder}, then run ${command("pull")}.`,
      },
    );
  }
  const unreachable = new Unreachable();
  const { bundles, held } = await verifyAccepted(project, forbidden, unreachable);
  const harnesses = await harnessesFor(project, options);
  if (bundles.length > 0 && harnesses.length === 0) {
    throw new SkillociError("invalid-input", "No harness was found on this machine", {
      hint: "Name one, as in `skilloci pull --harness claude`.",
    });
  }
  const desired = await renderAll(project, await withPackages(project, bundles), harnesses, {}, unreachable);
  const remove = desired.remove.filter((name) => !held.some((one) => one.name === name));
  const plan = await planChanges(project, { ...desired, remove }, { isBystander: () => true });
  const waiting = held.length > 0 ? [`${held.map(leftAsItIs).join("; ")}. Run \`skilloci pull\` to review it`] : [];
  const missed =
    unreachable.names.length > 0
      ? [`${unreachable.names.join(", ")} could not be reached. Run \`skilloci pull\` to try again`]
      : [];
  const planned = { ...plan, skipped: [...waiting, ...missed, ...plan.skipped] };
  const applied = await apply(project, planned);
  await rememberPassed(project, { bundles }, planned);
  const [unserved] = [
    ...desired.install.flatMap(({ name, withheld = [] }) => withheld.map((one) => describeWithheld(name, one))),
    ...desired.install.flatMap(describeLacking),
  ];
  const notice = planned.skipped[0] ?? (applied.changes.length > 0 ? unserved : undefined);
  return { ...(await installResult(project, planned, applied)), notice };
}

/** Holds back what needs a yes. Leaves out a bundle that its author has linked here, and one that the policy forbids. */
async function verifyAccepted(
  project: Project,
  forbidden: readonly ForbiddenBundle[],
  unreachable: Unreachable,
): Promise<{ bundles: ResolvedEntry[]; held: Question[] }> {
  const { session, workspace, state } = project;
  const isLeftOut = (name: string): boolean =>
    forbidden.some((one) => one.name === name && one.locked) ||
    (state.project.bundles.get(name)?.linkedRoot !== undefined && state.ledger.local.bundles.has(name));
  const wanted = [...state.lock.bundles].filter(([name]) => !isLeftOut(name));
  const verify = async (name: string, locked: LockedBundle): Promise<ResolvedEntry[]> => {
    const known = await withKnownSigners(project, name, locked);
    return known ? [{ name, locked, verified: await verifyLocked(session, workspace, name, known, true) }] : [];
  };
  const verified = (await unreachable.settle(wanted.map(([name, locked]) => [name, verify(name, locked)]))).flat();
  const strangers = wanted.flatMap(([name]) =>
    unreachable.names.includes(name) || verified.some((one) => one.name === name) ? [] : [{ name }],
  );
  const held = [...(await openQuestions(project, verified)), ...strangers];
  return { bundles: verified.filter(({ name }) => !held.some((one) => one.name === name)), held };
}

/** Those in use here and those named. Detection counts only where there never were any. */
async function harnessesFor(project: Project, { harnesses: named = [] }: AutoOptions): Promise<string[]> {
  const { state } = project;
  const { harnesses: remembered, dropped } = state.choices;
  const installed = installedHarnesses(project);
  const wanted = named.filter((name) => !dropped.includes(name));
  // The store's list too, so that a receipt from a branch cannot drop a harness.
  const inUse = [...installed, ...(state.ledger.harnesses.length === 0 ? remembered : state.project.harnesses)];
  const found = state.ledger.harnesses.length + remembered.length > 0 ? [] : await findHarnesses(project, {});
  return [...new Set([...inUse, ...found, ...wanted])].filter((name) => counts(project, name)).sort();
}

function withEviction(pulled: InstallResult, evicted: Applied, reasons: readonly string[]): InstallResult {
  const notice = [...reasons, ...(pulled.notice ? [pulled.notice] : [])].join("; ");
  return {
    ...pulled,
    changes: [...evicted.changes, ...pulled.changes],
    backups: [...evicted.backups, ...pulled.backups],
    notice: notice || undefined,
  };
}
