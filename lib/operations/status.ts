import { type BundleStatus, bundleStatuses } from "../check/bundle-status.ts";
import { claimsInHome, type Inventory, inventory } from "../check/inventory.ts";
import { checkMandatory } from "../check/managed.ts";
import { type OtherPart, othersOf } from "../check/others.ts";
import type { CommonOptions } from "../context.ts";
import { messageOf } from "../errors.ts";
import { type HarnessAdvice, harnessAdvice } from "../harness/advice.ts";
import { knownProfiles } from "../harness/catalog.ts";
import { detectHarnesses } from "../harness/detect.ts";
import { type ConfinementLevel, confinementLevel } from "../launch/confine/level.ts";
import { installedHarnesses, profilesOf } from "../project/harness-choice.ts";
import { findWorkspace, readState, type ScopeOptions } from "../project/workspace.ts";
import { type Session, withSession } from "../session.ts";
import { lockedState } from "../sync/desired.ts";
import { leftToUser, type ManagedReport, managedReports } from "../sync/managed.ts";
import { loadedComponents } from "../sync/render.ts";
import type { IncludedPolicy } from "../trust/policy/load.ts";
import type { TrustOptions } from "../trust/signer.ts";

export type { BundleStatus };

export interface StatusOptions extends CommonOptions, ScopeOptions, Pick<TrustOptions, "policy"> {
  /** Also give the inventory: every project of this user, and the global install. */
  readonly all?: boolean;
}

export interface HarnessStatus {
  readonly harness: string;
  /** False for one that is only detected. */
  readonly installed: boolean;
  /** Skills, hooks, MCP servers and native plugins that it would load here and that are not ours. */
  readonly others: readonly OtherPart[];
  /** Approvals still owed, and settings that hide what is installed. */
  readonly advice: readonly HarnessAdvice[];
  /** Its managed settings, and the parts that they stop. */
  readonly managed?: ManagedReport;
}

/** The fields of the inventory come with `all`. */
export interface StatusResult extends Partial<Inventory> {
  readonly root: string;
  readonly bundles: readonly BundleStatus[];
  readonly harnesses: readonly HarnessStatus[];
  /** The published policies that apply here. */
  readonly policies: readonly IncludedPolicy[];
  /** With `all`: a policy that cannot be read, and a mandatory bundle that is not installed. */
  readonly policyProblems?: readonly string[];
  /** How far this machine confines hooks and servers. Absent when none is installed here. */
  readonly confinement?: ConfinementLevel;
}

/** Reads the lockfile, the receipts and the harnesses' folders, offline. `verify` is what checks the content. */
export function status(options: StatusOptions = {}): Promise<StatusResult> {
  return withSession({ ...options, offline: true }, async (session) => {
    const { included: policies, problems } = await session.loadedPolicy();
    for (const { message } of problems) session.context.warn(message);
    if (!options.all) return { ...(await statusHere(session, options)), policies };
    const here = await statusHere(session, options).catch((error: unknown) => {
      session.context.warn(messageOf(error));
      return { root: session.context.cwd, bundles: [], harnesses: [] };
    });
    const missing = await checkMandatory(session).catch((error: unknown) => [{ message: messageOf(error) }]);
    const policyProblems = [...problems, ...missing].map(({ message }) => message);
    return { ...here, policies, policyProblems, ...(await inventory(session)) };
  });
}

async function statusHere(session: Session, options: ScopeOptions): Promise<Omit<StatusResult, "policies">> {
  const { context } = session;
  const workspace = findWorkspace(options, context);
  const state = readState(workspace, context);
  const site = { context, workspace, state };
  const installed = await profilesOf(site, installedHarnesses(site));
  const detected = detectHarnesses(await knownProfiles(context), context).filter(
    ({ id }) => !installed.some((one) => one.id === id),
  );
  for (const { message } of await checkMandatory(session)) context.warn(`${message}. Run \`skilloci enforce\`.`);
  const bundles = await bundleStatuses({ session, workspace, state });
  const claims = workspace.scope === "user" ? claimsInHome(context) : state.ledger.owned.map(([, owned]) => owned);
  // Without the signed metadata, the advice covers every kind of component.
  const desired = await lockedState({ session, context, workspace, state }, {}).catch(() => undefined);
  const isKnown = desired && !bundles.some(({ linkedRoot }) => linkedRoot);
  const managed = desired ? await managedReports(desired, context) : [];
  const harnesses = [...installed, ...detected].map(async (profile) => ({
    harness: profile.id,
    installed: installed.includes(profile),
    managed: managed.find(({ harness }) => harness === profile.id),
    others: othersOf(profile, workspace, claims, context),
    advice: installed.includes(profile)
      ? await harnessAdvice(
          profile,
          workspace.scope,
          workspace.root,
          context,
          isKnown ? leftToUser(loadedComponents(desired.install, profile), profile, managed) : undefined,
        )
      : [],
  }));
  const confinement = bundles.some((bundle) => bundle.confinement) ? await confinementLevel(context) : undefined;
  return { root: workspace.root, confinement, bundles, harnesses: await Promise.all(harnesses) };
}
