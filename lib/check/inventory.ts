// What a fleet tool collects from one user of one machine.
import { existsSync } from "node:fs";
import { hostname, userInfo } from "node:os";
import { join } from "node:path";
import type { Context } from "../context.ts";
import { messageOf } from "../errors.ts";
import { knownProfiles } from "../harness/catalog.ts";
import type { Claims } from "../install/claims.ts";
import { Ledger, RECEIPT_NAME } from "../install/ledger.ts";
import { forEachProject, type ProjectOutcome } from "../project/all-projects.ts";
import { findWorkspace, type Workspace } from "../project/workspace.ts";
import type { Session } from "../session.ts";
import { listIfPresent } from "../support/files.ts";
import { type BundleStatus, bundleStatuses } from "./bundle-status.ts";
import { type OtherPart, othersOf } from "./others.ts";

export interface LoadedPart extends OtherPart {
  /** Those that read its place, whether or not they are on this machine. */
  readonly harnesses: readonly string[];
}

export interface Inventory {
  readonly host: string;
  readonly user: string;
  readonly projects: readonly ProjectOutcome<{
    readonly bundles: readonly BundleStatus[];
    /** Absent for the global install, whose are the inventory's own `others`. */
    readonly others?: readonly LoadedPart[];
  }>[];
  /** The skills, hooks, servers and native plugins in this user's home that are not ours. */
  readonly others: readonly LoadedPart[];
}

export async function inventory(session: Session): Promise<Inventory> {
  const { context } = session;
  const profiles = await knownProfiles(context);
  const othersIn = (workspace: Workspace, claims: readonly Claims[]): LoadedPart[] => {
    const byPlace = new Map<string, { parts: OtherPart[]; harnesses: string[] }>();
    for (const profile of profiles) {
      for (const part of othersOf(profile, workspace, claims, context)) {
        const key = `${part.kind} ${part.path}`;
        const found = byPlace.get(key) ?? { parts: [], harnesses: [] };
        if (!found.harnesses.includes(profile.id)) found.harnesses.push(profile.id);
        if (found.harnesses[0] === profile.id) found.parts.push(part);
        byPlace.set(key, found);
      }
    }
    return [...byPlace.values()].flatMap(({ parts, harnesses }) => parts.map((part) => ({ ...part, harnesses })));
  };
  const projects = await forEachProject(context, async (workspace, state) => ({
    bundles: await bundleStatuses({ session, workspace, state }),
    others:
      workspace.scope === "user"
        ? undefined
        : othersIn(
            workspace,
            state.ledger.owned.map(([, claims]) => claims),
          ),
  }));
  const others = othersIn(findWorkspace({ global: true }, context), claimsInHome(context));
  return { host: hostname(), user: userName(context), projects, others };
}

/** The global install, the dispatch entries and `follow` each keep a receipt of their own. */
export function claimsInHome(context: Context): Claims[] {
  const { folder, stateFolder, root } = findWorkspace({ global: true }, context);
  const folders = new Set([stateFolder, ...listIfPresent(folder).map((name) => join(folder, name))]);
  return [...folders]
    .filter((one) => existsSync(join(one, RECEIPT_NAME)))
    .flatMap((one) => {
      try {
        return new Ledger(one, root).owned.map(([, claims]) => claims);
      } catch (error) {
        context.warn(messageOf(error));
        return [];
      }
    });
}

function userName({ env }: Context): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run as a number that has no name.
    return env.USER ?? String(process.getuid?.());
  }
}
