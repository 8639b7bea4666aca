import { asSkillociError, hasCode, messageOf, SkillociError } from "../errors.ts";
import { MANAGED_HARNESSES } from "../managed/harnesses/index.ts";
import { chooseHarnesses, findHarnesses } from "../project/harness-choice.ts";
import type { Project, WritableProject } from "../project/project.ts";
import { type ResolvedEntry, resolveEntry } from "../resolve/lock-entry.ts";
import { successorOf } from "../resolve/successor.ts";
import { verifyLocked } from "../resolve/verified.ts";
import type { Mandate } from "../trust/policy/mandatory.ts";
import { type Applied, apply, preview } from "./apply.ts";
import { choosing, renderAll } from "./desired.ts";
import { questionAbout } from "./gate/questions.ts";
import { describeStopped, managedReports } from "./managed.ts";
import { isWhole, mandatoryBundles } from "./mandatory.ts";
import { besides, planChanges } from "./plan.ts";
import { tryVerifying } from "./removal.ts";
import { describeWithheld } from "./withheld.ts";

/** The exit code of a registry that is away. */
const UNREACHABLE = 6;

export interface MandatoryInstall extends Partial<Pick<Applied, "changes" | "backups">> {
  /** As the policy's `install` has it. */
  readonly reference: string;
  readonly name?: string;
  readonly version?: string;
  readonly digest?: string;
  /** Whether this version, or any of its files, is new here. */
  readonly changed?: boolean;
  /** Why it could not be installed or brought up to date. */
  readonly problem?: string;
}

/** Installs or updates one mandatory bundle globally. The policy names its signer, which stands in for the user's yes. */
export async function installMandatory(
  found: WritableProject,
  mandate: Mandate,
  options: { readonly dryRun?: boolean; readonly harnesses?: readonly string[] },
): Promise<MandatoryInstall> {
  const project = choosing(found, { ...found.state.choices, dropped: [] });
  const { context, state } = project;
  const entry = await entryFor(project, mandate);
  const harnesses = await harnessesFor(project, options.harnesses);
  const rendered = await renderAll(project, [entry, ...(await acceptedOthers(project, entry.name))], harnesses);
  const desired = { ...rendered, state: found.state, remove: [] };
  const own = { ...desired, install: desired.install.filter(({ name }) => name === entry.name) };
  const planned = await planChanges(project, desired, { isBystander: besides([entry]) }).catch((error: unknown) => {
    if (!hasCode(error, "conflict")) throw error;
    // An edit must not switch it off. What is in the way goes to the backups.
    return planChanges(project, own, { force: true });
  });
  const { changes, backups, lockfileChanged } = options.dryRun ? preview(planned) : await apply(found, planned);
  for (const { name, withheld = [] } of own.install)
    for (const one of withheld) context.warn(describeWithheld(name, one));
  for (const { title, stopped } of await managedReports(own, context))
    for (const { problem, fix } of describeStopped(stopped)) context.warn(`${title}: ${problem}. ${fix}`);
  const { version, digest } = entry.locked;
  const changed =
    lockfileChanged || changes.length > 0 || state.ledger.local.bundles.get(entry.name)?.digest !== digest;
  return { reference: mandate.reference, name: entry.name, version, digest, changed, changes, backups };
}

async function entryFor(project: Project, mandate: Mandate): Promise<ResolvedEntry> {
  const { session, workspace, state, context } = project;
  const mandatory = await mandatoryBundles(project);
  const [name] = [...mandatory].find(([, one]) => one.reference === mandate.reference) ?? [];
  const locked = name === undefined ? undefined : state.lock.bundles.get(name);
  if (!name || !locked?.signersFromPolicy || !isWhole(locked) || locked.wanted !== mandate.wanted) {
    const options = { as: name, signersFromPolicy: true, exclude: ["none"], skills: ["*"] };
    // When a machine moves to another group's policy, the bundle takes the place of its namesake from the last one.
    const others = [...state.lock.bundles].filter(([other, one]) => !one.signersFromPolicy || mandatory.has(other));
    const unpatched = others.map(([other, one]) => [other, { ...one, patches: undefined }] as const);
    const lock = { ...state.lock, bundles: new Map(unpatched) };
    return resolveEntry(session, workspace, { ...state, lock }, mandate.reference, options).catch((error: unknown) => {
      if (!hasCode(error, "conflict")) throw error;
      const hint = "Take the other bundle out with `skilloci remove --global NAME`; it can come back with `--as`.";
      throw new SkillociError("conflict", messageOf(error), { hint });
    });
  }
  const successor = await successorOf(session, workspace, name, locked, {}).catch((error: unknown) => {
    const { exitCode, message } = asSkillociError(error);
    if (exitCode !== UNREACHABLE) throw error;
    context.warn(`${name} stays at its installed version: ${message}`);
    return undefined;
  });
  return successor ?? { name, locked, verified: await verifyLocked(session, workspace, name, locked, true) };
}

/** A timer has a bare PATH, so a harness with the exported entry counts even if it is not detected. */
async function harnessesFor(project: Project, named: readonly string[] = []): Promise<string[]> {
  const all = new Set(await findHarnesses(project, { harnesses: named }));
  for (const { id, read } of named.length > 0 ? [] : MANAGED_HARNESSES)
    if ((await read(project.context)).hasEntry("SessionStart")) all.add(id);
  return all.size > 0 ? [...all].sort() : chooseHarnesses(project, {});
}

/** The user's own global bundles follow to a new harness, as far as they are installed and accepted. */
async function acceptedOthers(project: Project, mandatory: string): Promise<ResolvedEntry[]> {
  const { lock, ledger } = project.state;
  const names = [...lock.bundles].flatMap(([name, { digest }]) =>
    name !== mandatory && ledger.local.bundles.get(name)?.digest === digest ? [name] : [],
  );
  const others = await tryVerifying(project, names);
  const questions = await Promise.all(others.map((entry) => questionAbout(project, entry)));
  return others.filter((_, at) => !questions[at]);
}
