// Nobody takes a bundle that the policy's `install` names out of the global install, in whole or in part.
import type { LockedBundle } from "../project/lockfile.ts";
import type { Project } from "../project/project.ts";
import { globalRecord } from "../store/hooks.ts";
import { type Mandate, mandateFor, mandatesOf } from "../trust/policy/mandatory.ts";
import { denied } from "../trust/policy/policy.ts";
import type { DesiredState } from "./compare.ts";

/** By the name of each installed or locked bundle that is mandatory, as far as the policy can be read. */
export async function mandatoryBundles({ session, context, workspace, state }: Project): Promise<Map<string, Mandate>> {
  const mandates = workspace.scope === "user" ? mandatesOf((await session.loadedPolicy()).files, context) : [];
  if (mandates.length === 0) return new Map();
  // The store still knows a bundle that was edited out of the lockfile.
  const recorded = globalRecord(context).flatMap(({ bundles }) => bundles);
  const locked = Array.from(state.lock.bundles, ([name, { repository }]) => ({ name, repository }));
  return new Map(
    [...recorded, ...locked].flatMap(({ name, repository }) => {
      const mandate = repository && mandateFor(mandates, repository, workspace.folder);
      return mandate ? [[name, mandate] as const] : [];
    }),
  );
}

export function isWhole({ exclude, skills, patches = {} }: LockedBundle): boolean {
  return !exclude?.length && !skills && Object.keys(patches).length === 0;
}

export async function requireMandatoryKept(project: Project, desired: DesiredState): Promise<void> {
  const { session, workspace, state } = project;
  // The part of a policy that cannot be read may name any of these bundles.
  if (workspace.scope === "user" && state.lock.bundles.size + state.ledger.owned.length > 0) await session.policy();
  for (const [name, mandate] of await mandatoryBundles(project)) {
    const refused = refusedChange(name, mandate, desired);
    if (!refused) continue;
    const hint = "`skilloci enforce` installs it as the policy says. To change that, ask whoever keeps the policy.";
    throw denied(mandate, `${name} is mandatory, so ${refused}`, [`install: ${mandate.reference}`], hint);
  }
}

function refusedChange(name: string, mandate: Mandate, desired: DesiredState): string | undefined {
  const { state, lock, install, remove, dropped = [], workspace } = desired;
  const [before, after] = [state.lock.bundles.get(name), lock.bundles.get(name)];
  const rendered = install.find((one) => one.name === name);
  if (remove.includes(name) || (before && !after)) return "it cannot be removed";
  if (dropped.length > 0) return "no harness can be dropped from the global install";
  if (!rendered || !after) return rendered && "nothing can take its place";
  const isSameSource = mandateFor([mandate], after.repository, workspace.folder);
  if (rendered.linkedRoot || !isSameSource) return "nothing can take its place";
  if (!isWhole(after)) return "no part of it can be left out or patched";
  const isMoved = before && before.wanted !== after.wanted && after.wanted !== (mandate.wanted ?? after.wanted);
  return isMoved ? "the policy chooses its version" : undefined;
}
