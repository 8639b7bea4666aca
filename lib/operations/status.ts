import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { CommonOptions, Context } from "../context.ts";
import { hasCode, messageOf } from "../errors.ts";
import { type Advice, harnessAdvice } from "../harness/advice.ts";
import { knownProfiles } from "../harness/catalog.ts";
import { detectHarnesses } from "../harness/detect.ts";
import { configFiles, skillFolders } from "../harness/locations.ts";
import type { Profile } from "../harness/profile.ts";
import { listKeys } from "../install/editors/edit.ts";
import { installedHarnesses, profilesOf } from "../project/harness-choice.ts";
import { findWorkspace, readState, type ScopeOptions, type State, type Workspace } from "../project/workspace.ts";
import { withSession } from "../session.ts";
import { listIfPresent, readIfPresent } from "../support/files.ts";
import { lockedState } from "../sync/desired.ts";
import { loadedComponents } from "../sync/render.ts";

export interface StatusOptions extends CommonOptions, ScopeOptions {}

export interface BundleStatus {
  readonly name: string;
  /** `behind`: another digest than the locked one is installed. `unlocked`: installed, and gone from the lockfile. */
  readonly state: "installed" | "behind" | "not-installed" | "unlocked" | "linked";
  readonly repository?: string;
  readonly version?: string;
  readonly digest?: string;
  readonly unsigned: boolean;
  readonly linkedRoot?: string;
  /** The folders and config files that hold its parts. */
  readonly places: readonly string[];
}

export interface HarnessStatus {
  readonly harness: string;
  /** False for one that is only detected. */
  readonly installed: boolean;
  /** Skills and MCP servers that it would load here and that are not ours. */
  readonly others: readonly { readonly kind: "skill" | "server"; readonly name: string; readonly path: string }[];
  /** Approvals still owed, and settings that hide what is installed. */
  readonly advice: readonly Advice[];
}

export interface StatusResult {
  readonly root: string;
  readonly bundles: readonly BundleStatus[];
  readonly harnesses: readonly HarnessStatus[];
}

/** Reads the lockfile, the receipts and the harnesses' folders, offline. `verify` is what checks the content. */
export function status(options: StatusOptions = {}): Promise<StatusResult> {
  return withSession({ ...options, offline: true }, async (session) => {
    const { context } = session;
    const workspace = findWorkspace(options, context);
    const state = readState(workspace, context);
    const installed = await profilesOf(installedHarnesses(workspace, state), workspace, context);
    const detected = detectHarnesses(await knownProfiles(context), context).filter(
      ({ id }) => !installed.some((one) => one.id === id),
    );
    const bundles = bundlesOf(state);
    // Without the signed metadata, the advice covers every kind of component.
    const desired = await lockedState({ session, context, workspace, state }, {}).catch(() => undefined);
    const isKnown = desired && !bundles.some(({ linkedRoot }) => linkedRoot);
    const harnesses = [...installed, ...detected].map(async (profile) => ({
      harness: profile.id,
      installed: installed.includes(profile),
      others: othersOf(profile, workspace, state, context),
      advice: installed.includes(profile)
        ? await harnessAdvice(
            profile,
            workspace.scope,
            workspace.root,
            context,
            isKnown ? loadedComponents(desired.install, profile) : undefined,
          )
        : [],
    }));
    return { root: workspace.root, bundles, harnesses: await Promise.all(harnesses) };
  });
}

function bundlesOf({ lock, ledger, project }: State): BundleStatus[] {
  const installed = new Map([...ledger.vendor.bundles, ...ledger.local.bundles]);
  return [...new Set([...lock.bundles.keys(), ...installed.keys()])].sort().map((name) => {
    const [locked, claims] = [lock.bundles.get(name), installed.get(name)];
    const owned = [...(claims?.folders.keys() ?? []), ...(claims?.files.keys() ?? [])].map((path) => dirname(path));
    const places = [...new Set([...owned, ...(claims?.entries ?? []).map(({ file }) => file)])].sort();
    const linkedRoot = claims && project.bundles.get(name)?.linkedRoot;
    if (linkedRoot) return { name, state: "linked", unsigned: true, linkedRoot, places };
    if (!locked) return { name, state: "unlocked", digest: claims?.digest, unsigned: !claims?.signer, places };
    const state = claims ? (claims.digest === locked.digest ? "installed" : "behind") : "not-installed";
    const { repository, version, digest, unsigned = false } = locked;
    return { name, state, repository, version, digest, unsigned, places };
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
