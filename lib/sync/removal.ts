import { partsOf } from "../bundle/parts.ts";
import { SkillociError } from "../errors.ts";
import { withDisabled } from "../project/choices.ts";
import { installedHarnesses, profilesOf, recordedNames } from "../project/harness-choice.ts";
import { withBundle } from "../project/lockfile.ts";
import type { Project } from "../project/project.ts";
import { unknownBundle } from "../project/workspace.ts";
import type { ResolvedEntry } from "../resolve/lock-entry.ts";
import { verifyLocked } from "../resolve/verified.ts";
import { ONLY_ACCEPTED, requireAccepted } from "./acceptance.ts";
import type { DesiredState } from "./compare.ts";
import { choosing, renderAll, verifyAll, without } from "./desired.ts";
import { launchIdsOf } from "./leftovers.ts";

/** Nothing of one bundle, in the lockfile or on disk. The others stay as they are. */
export async function withoutBundle(project: Project, name: string): Promise<DesiredState> {
  const { lock, ledger, choices } = project.state;
  const known = [...lock.bundles.keys(), ...ledger.owned.map(([bundle]) => bundle)];
  if (!known.includes(name)) throw unknownBundle(name, known);
  const desired = await without(choosing(project, withDisabled(choices, name, [])), [name]);
  const namesakes = await namesakesOf(project, name, desired.harnesses);
  return {
    ...desired,
    install: namesakes,
    lock: withBundle(lock, name, undefined),
    async launchIdsOfLocked(names) {
      const others = await tryVerifying(project, names);
      return others.length === names.length
        ? others.flatMap(({ verified }) => launchIdsOf(verified.artifact))
        : undefined;
    },
  };
}

/** The same bundles for fewer harnesses. Detection will not bring the dropped ones back. */
export async function withoutHarnesses(project: Project, names: readonly string[]): Promise<DesiredState> {
  const { context, workspace, state } = project;
  const leaving = recordedNames(names, workspace, context);
  const dropped = await profilesOf(leaving, workspace, context);
  const harnesses = installedHarnesses(workspace, state).filter((name) => !leaving.includes(name));
  const vendor = state.lock.vendor.filter((name) => !leaving.includes(name));
  const lock = vendor.length < state.lock.vendor.length ? { ...state.lock, vendor } : state.lock;
  const choices = { ...state.choices, dropped: [...new Set([...state.choices.dropped, ...leaving])].sort() };
  const owned = [...new Set(state.ledger.owned.map(([name]) => name))];
  const linked = owned.find((name) => state.project.bundles.get(name)?.linkedRoot);
  if (linked && harnesses.length > 0) {
    throw new SkillociError("conflict", `${linked} is linked to a working tree, and only \`link\` can place it again`, {
      hint: `Run \`skilloci remove ${linked}\` first, and link it again afterwards.`,
    });
  }

  const after = { ...project, state: { ...state, lock, choices } };
  const bundles = harnesses.length > 0 ? await verifyAll(project, []) : [];
  await requireAccepted(project, bundles, ONLY_ACCEPTED);
  const desired = await renderAll(after, bundles, harnesses);
  return { ...desired, state, dropped, remove: harnesses.length > 0 ? desired.remove : owned };
}

/** A command or subagent that had to give way to one of the bundle that goes gets its own name back. */
async function namesakesOf(
  project: Project,
  name: string,
  harnesses: readonly string[],
): Promise<DesiredState["install"]> {
  const { lock, ledger } = project.state;
  const isCurrent = (other: string): boolean =>
    ledger.local.bundles.get(other)?.digest === lock.bundles.get(other)?.digest;
  const names = [...lock.bundles.keys()].filter(isCurrent);
  const bundles = names.some((other) => other !== name) ? await tryVerifying(project, names) : [];
  const promptsOf = ({ verified }: ResolvedEntry): string[] =>
    partsOf(verified.artifact.index).flatMap(({ id, kind }) =>
      kind === "command" || kind === "agent" ? [id.toLowerCase()] : [],
    );
  const leaving = bundles.filter((one) => one.name === name).flatMap(promptsOf);
  const others = bundles.filter((one) => one.name !== name);
  const isNamesake = (one: ResolvedEntry): boolean =>
    promptsOf(one).some((id) => leaving.includes(id) || others.length === bundles.length);
  const namesakes = others.filter(isNamesake).map((one) => one.name);
  if (namesakes.length === 0) return [];
  return (await renderAll(project, others, harnesses)).install.filter((one) => namesakes.includes(one.name));
}

/** Removing one bundle must work while another is revoked or out of reach. */
async function tryVerifying(
  { session, workspace, state }: Project,
  names: readonly string[],
): Promise<ResolvedEntry[]> {
  const outcomes = await Promise.allSettled(
    [...state.lock.bundles]
      .filter(([name]) => names.includes(name))
      .map(async ([name, locked]) => ({
        name,
        locked,
        verified: await verifyLocked(session, workspace, name, locked),
      })),
  );
  return outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? [outcome.value] : []));
}
