import { basename } from "node:path";
import type { Context } from "../context.ts";
import { migrateData } from "../store/data.ts";
import type { ProjectRecord } from "../store/projects.ts";
import { noteVersion } from "../store/versions.ts";
import type { DesiredState } from "./compare.ts";

/** Gives each bundle's new version what the earlier one saved. The new code is in the store already. */
export function handOver({ install, state, workspace }: DesiredState, after: ProjectRecord, context: Context): void {
  for (const { name, key, bundle, code } of install) {
    const before = state.project.bundles.get(name);
    if (before?.key !== key) migrateData(bundle.name, key, workspace.folder, context);
    if (!code) continue;
    const uses = after.bundles.get(name)?.uses ?? [];
    const codeId = basename(code.path);
    noteVersion(context, codeId, {
      key,
      uses,
      files: code.owned[0] as Record<string, string>,
      moved: !before?.uses.includes(`code/${codeId}`),
    });
  }
}
