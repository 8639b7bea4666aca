import type { CommonOptions } from "../context.ts";
import { withProject } from "../project/project.ts";
import type { ScopeOptions } from "../project/workspace.ts";
import type { WriteOptions } from "../sync/apply.ts";
import { type Emptied, emptyProject } from "../sync/uninstall.ts";

export interface RemoveAllOptions extends CommonOptions, ScopeOptions, WriteOptions {}

export type RemoveAllResult = Emptied;

/** Uninstalls every bundle of one project, or of the global install, and empties its lockfile. It needs no network. */
export function removeAll(options: RemoveAllOptions = {}): Promise<RemoveAllResult> {
  return withProject(options, (project) => emptyProject(project, options));
}
