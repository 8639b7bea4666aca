import { existsSync } from "node:fs";
import { join } from "node:path";
import { type BundleStatus, bundleStatuses } from "../check/bundle-status.ts";
import { checkMandatory } from "../check/managed.ts";
import type { CommonOptions, Context } from "../context.ts";
import { hasCode, messageOf } from "../errors.ts";
import { type HarnessAdvice, harnessAdvice } from "../harness/advice.ts";
import { knownProfiles } from "../harness/catalog.ts";
import { detectHarnesses } from "../harness/detect.ts";
import { configFiles, skillFolders } from "../harness/locations.ts";
import type { Profile } from "../harness/profile.ts";
import { listKeys } from "../install/editors/edit.ts";
import { type ConfinementLevel, confinementLevel } from "../launch/confine/level.ts";
import { forEachProject, type ProjectOutcome } from "../project/all-projects.ts";
import { installedHarnesses, profilesOf } from "../project/harness-choice.ts";
import { findWorkspace, readState, type ScopeOptions, type State, type Workspace } from "../project/workspace.ts";
import { withSession } from "../session.ts";
import { listIfPresent, readIfPresent } from "../support/files.ts";
import { lockedState } from "../sync/desired.ts";
import { leftToUser, type ManagedReport, managedReports } from "../sync/managed.ts";
import { loadedComponents } from "../sync/render.ts";
import type { IncludedPolicy } from "../trust/policy/load.ts";
import type { TrustOptions } from "../trust/signer.ts";

export type { BundleStatus };

export interface StatusOptions extends CommonOptions, ScopeOptions, Pick<TrustOptions, "policy"> {
  /** Also list the bundles of every project of this user, and of the global install. */
  readonly all?: boolean;
}

export interface HarnessStatus {
  readonly harness: string;
  /** False for one that is only detected. */
  readonly installed: boolean;
  /** Skills and MCP servers that it would load here and that are not ours. */
  readonly others: readonly { readonly kind: "skill" | "server"; readonly name: string; readonly path: string }[];
  /** Approvals still owed, and settings that hide what is installed. */
  readonly advice: readonly HarnessAdvice[];
  /** Its managed settings, and the parts that they stop. */
  readonly managed?: ManagedReport;
}

export interface StatusResult {
  readonly root: string;
  readonly bundles: readonly BundleStatus[];
  readonly harnesses: readonly HarnessStatus[];
  /** The published policies that apply here. */
  readonly policies: readonly IncludedPolicy[];
  /** How far this machine confines hooks and servers. Absent when none is installed here. */
  readonly confinement?: ConfinementLevel;
  /** With `all`. */
  readonly projects?: readonly ProjectOutcome<{ readonly bundles: readonly BundleStatus[] }>[];
}

/** Reads the lockfile, the receipts and the harnesses' folders, offline. `verify` is what checks the content. */
export function status(options: StatusOptions = {}): Promise<StatusResult> {
  return withSession({ ...options, offline: true }, async (session) => {
    const { context } = session;
    const workspace = findWorkspace(options, context);
    const state = readState(workspace, context);
    const site = { context, workspace, state };
    const installed = await profilesOf(site, installedHarnesses(site));
    const detected = detectHarnesses(await knownProfiles(context), context).filter(
      ({ id }) => !installed.some((one) => one.id === id),
    );
    const { included: policies, problems } = await session.loadedPolicy();
    for (const { message } of problems) context.warn(message);
    for (const { message } of await checkMandatory(session)) context.warn(`${message}. Run \`skilloci enforce\`.`);
    const bundles = await bundleStatuses({ session, workspace, state });
    const projects = options.all
      ? await forEachProject(context, async (workspace, state) => ({
          bundles: await bundleStatuses({ session, workspace, state }),
        }))
      : undefined;
    // Without the signed metadata, the advice covers every kind of component.
    const desired = await lockedState({ session, context, workspace, state }, {}).catch(() => undefined);
    const isKnown = desired && !bundles.some(({ linkedRoot }) => linkedRoot);
    const managed = desired ? await managedReports(desired, context) : [];
    const harnesses = [...installed, ...detected].map(async (profile) => ({
      harness: profile.id,
      installed: installed.includes(profile),
      managed: managed.find(({ harness }) => harness === profile.id),
      others: othersOf(profile, workspace, state, context),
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
    const runsCode = [...state.project.bundles.values()].some(({ uses }) =>
      uses.some((path) => path.startsWith("code/")),
    );
    const confinement = runsCode ? await confinementLevel(context) : undefined;
    return { root: workspace.root, confinement, bundles, harnesses: await Promise.all(harnesses), policies, projects };
  });
}

function othersOf(
  profile: Profile,
  { scope, root }: Workspace,
  { ledger }: State,
  context: Context,
): HarnessStatus["others"] {
  const claims = ledger.owned.map(([, bundle]) => bundle);
  const skills = skillFolders(profile, scope, root, context).flatMap((folder) =>
    listIfPresent(folder)
      .map((name) => ({ kind: "skill" as const, name, path: join(folder, name) }))
      .filter(({ path }) => existsSync(join(path, "SKILL.md")) && !claims.some(({ folders }) => folders.has(path))),
  );
  const entries = claims.flatMap((bundle) => bundle.entries);
  const servers = configFiles(profile, scope, root, context).flatMap(({ file, format, serversAt }) => {
    if (!serversAt || format === "markdown") return [];
    try {
      return listKeys(readIfPresent(file), format, serversAt, file)
        .filter((name) => !entries.some((entry) => entry.file === file && "at" in entry && entry.at.at(-1) === name))
        .map((name) => ({ kind: "server" as const, name, path: file }));
    } catch (error) {
      if (!hasCode(error, "conflict")) throw error;
      context.warn(messageOf(error));
      return [];
    }
  });
  return [...skills, ...servers];
}
