import { isDeepStrictEqual } from "node:util";
import { SkillociError } from "../errors.ts";
import { claimsOf } from "../install/claims.ts";
import { withDisabled } from "../project/choices.ts";
import { installedHarnesses, profilesOf, recordedNames } from "../project/harness-choice.ts";
import { withBundle } from "../project/lockfile.ts";
import type { Project } from "../project/project.ts";
import { unknownBundle } from "../project/workspace.ts";
import type { ResolvedEntry } from "../resolve/lock-entry.ts";
import { verifyLocked } from "../resolve/verified.ts";
import type { DesiredState } from "./compare.ts";
import { choosing, renderAll, verifyAll, without } from "./desired.ts";
import { requireAccepted } from "./gate/gate.ts";
import { questionAbout } from "./gate/questions.ts";
import { launchIdsOf } from "./leftovers.ts";

/** Nothing of one bundle, in the lockfile or on disk. The others stay as they are. */
export async function withoutBundle(project: Project, name: string): Promise<DesiredState> {
  const { lock, ledger, choices } = project.state;
  const known = [...lock.bundles.keys(), ...ledger.owned.map(([bundle]) => bundle)];
  if (!known.includes(name)) throw unknownBundle(name, known);
  const desired = await without(choosing(project, withDisabled(choices, name, [])), [name]);
  return {
    ...desired,
    install: await affectedBy(project, name, desired.harnesses),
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
  const dropped = await profilesOf(project, leaving);
  const harnesses = installedHarnesses(project).filter((name) => !leaving.includes(name));
  const vendor = state.lock.vendor.filter((name) => !leaving.includes(name));
  const lock = vendor.length < state.lock.vendor.length ? { ...state.lock, vendor } : state.lock;
  const choices = { ...state.choices, dropped: [...new Set([...state.choices.dropped, ...leaving])].sort() };
  const owned = [...new Set(state.ledger.owned.map(([name]) => name))];
  const linked = owned.find((name) => state.project.bundles.get(name)?.linkedRoot);
  if (linked && harnesses.length > 0) {
    throw new SkillociError("conflict", `${linked} is linked to a working tree, and only \`link\` can place it again`, {
      advice: (command) => `Run ${command("remove", linked)} first, and link it again afterwards.`,
    });
  }

  const after = { ...project, state: { ...state, lock, choices } };
  const bundles = harnesses.length > 0 ? await verifyAll(project, []) : [];
  if (harnesses.length > 0) await requireAccepted(project, bundles);
  const desired = await renderAll(after, bundles, harnesses);
  return { ...desired, state, dropped, remove: harnesses.length > 0 ? desired.remove : owned };
}

/** The bundles whose files change once another is gone: a command gets its own name back, or a text loses a reference. */
async function affectedBy(
  project: Project,
  name: string,
  harnesses: readonly string[],
): Promise<DesiredState["install"]> {
  const { lock, ledger } = project.state;
  const staying = [...lock.bundles].filter(([other]) => other !== name);
  if (!staying.every(([other, { digest }]) => ledger.local.bundles.get(other)?.digest === digest)) return [];
  const others = await tryVerifying(
    project,
    staying.map(([other]) => other),
  );
  if (others.length === 0 || others.length < staying.length) return [];
  if ((await Promise.all(others.map((entry) => questionAbout(project, entry)))).some(Boolean)) return [];
  return (await renderAll(project, others, harnesses)).install.filter((bundle) => {
    const [wanted, owned] = [claimsOf(bundle.desired), ledger.local.bundles.get(bundle.name)];
    return !isDeepStrictEqual([wanted.folders, wanted.files], [owned?.folders, owned?.files]);
  });
}

/** Removing one bundle must work while another is revoked or out of reach. */
export async function tryVerifying(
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
