import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../context.ts";
import { asSkillociError } from "../errors.ts";
import type { Scope } from "../harness/profile.ts";
import { RECEIPT_NAME } from "../install/ledger.ts";
import { listProjects } from "../store/projects.ts";
import { realPathOf } from "../support/files.ts";
import { compareText } from "../support/json.ts";
import { findWorkspace, type ReadOptions, readState, type State, type Workspace } from "./workspace.ts";

/** `problem` says why a project could not be read, in place of its result. */
export type ProjectOutcome<Result> = { readonly root: string; readonly scope: Scope } & (
  | Result
  | { readonly problem: string }
);

/** Visits the global install and each project that this user has installed into. One that fails does not stop the rest. */
export async function forEachProject<Result extends object>(
  context: Context,
  visit: (workspace: Workspace, state: State) => Promise<Result>,
  options?: ReadOptions,
): Promise<ProjectOutcome<Result>[]> {
  const outcomes: ProjectOutcome<Result>[] = [];
  const globalFolder = realPathOf(context.dirs.config);
  const folders = new Set([...listProjects(context).map(({ folder }) => folder), ...projectHere(context)]);
  for (const folder of [...folders].filter((one) => existsSync(one)).sort(compareText)) {
    const global = folder === globalFolder;
    const place = global
      ? ({ root: context.home, scope: "user" } as const)
      : ({ root: folder, scope: "project" } as const);
    try {
      const workspace = findWorkspace(global ? { global } : { project: folder }, context);
      outcomes.push({ ...place, ...(await visit(workspace, readState(workspace, context, options))) });
    } catch (error) {
      outcomes.push({ ...place, problem: asSkillociError(error).message });
    }
  }
  return outcomes;
}

/** The store does not know of a project that was moved or copied. */
function projectHere(context: Context): string[] {
  const { folder, stateFolder } = findWorkspace({}, context);
  return existsSync(join(stateFolder, RECEIPT_NAME)) ? [folder] : [];
}
