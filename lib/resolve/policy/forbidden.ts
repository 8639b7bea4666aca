import { isDeepStrictEqual } from "node:util";
import { inferredEntry, recordedEntry } from "../../project/installed.ts";
import type { State, Workspace } from "../../project/workspace.ts";
import type { Session } from "../../session.ts";
import type { Records } from "../../store/records.ts";
import { checkLink, checkVersion, type PolicyCheck, type Violation } from "./installed.ts";

export interface ForbiddenBundle extends Violation {
  readonly name: string;
  /** What is on disk is forbidden, and has to go. */
  readonly installed: boolean;
  /** The lockfile's entry is forbidden, and must not be installed. */
  readonly locked: boolean;
}

export interface ProjectPolicyCheck {
  readonly forbidden: ForbiddenBundle[];
  /** For each install that was verified again, the store records that it now depends on. */
  readonly confirmed: Map<string, Records>;
  /** One for each install that could not be checked. */
  readonly problems: string[];
}

/**
 * The bundles of a project that the policy forbids. It makes a request only where a stored signature no longer
 * satisfies the policy, to look for a newer one.
 */
export async function forbiddenBundles(
  session: Session,
  workspace: Workspace,
  state: State,
): Promise<ForbiddenBundle[]> {
  return (await checkProject(session, workspace, state)).forbidden;
}

export async function checkProject(session: Session, workspace: Workspace, state: State): Promise<ProjectPolicyCheck> {
  const result: ProjectPolicyCheck = { forbidden: [], confirmed: new Map(), problems: [] };
  const { files: policy } = await session.loadedPolicy();
  if (policy.length === 0) return result;
  const site = { session, workspace, policy };
  const { lock, ledger, project } = state;
  const owned = new Set(ledger.owned.map(([name]) => name));

  for (const name of new Set([...lock.bundles.keys(), ...owned])) {
    const entry = lock.bundles.get(name);
    const { uses = [], linkedRoot } = project.bundles.get(name) ?? {};
    const digest = linkedRoot ? undefined : (ledger.local.bundles.get(name) ?? ledger.vendor.bundles.get(name))?.digest;
    let installed: PolicyCheck = {};
    if (linkedRoot && owned.has(name)) installed = await checkLink(site, linkedRoot, uses);
    else if (digest)
      installed = await checkVersion(site, name, digest, entry ?? recordedEntry(session.context, state, name), uses);
    const locked =
      entry?.digest === digest ? installed : entry && (await checkVersion(site, name, entry.digest, entry));
    // A branch that gives the entry a forbidden repository or signer must not get a sound install removed.
    const origin =
      digest &&
      installed.violation &&
      (recordedEntry(session.context, state, name) ?? inferredEntry(session.context, state, name));
    if (origin && origin.digest === digest && !isDeepStrictEqual(origin, entry)) {
      const asInstalled = await checkVersion(site, name, digest, origin, uses);
      if (!asInstalled.violation) installed = asInstalled;
    }

    const violation = installed.violation ?? locked?.violation;
    const where = { installed: Boolean(installed.violation), locked: Boolean(entry && locked?.violation) };
    if (violation) result.forbidden.push({ name, ...violation, ...where });
    if (installed.problem) result.problems.push(installed.problem);
    if (installed.records) result.confirmed.set(name, installed.records);
  }
  return result;
}
