import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Stamp, stampPath, stateOf } from "../launch/stamp.ts";
import { choicesPath } from "../project/choices.ts";
import { formatLockfile } from "../project/lockfile.ts";
import type { Project } from "../project/project.ts";
import { valuesPath } from "../settings/values.ts";
import { hookRecordPath } from "../store/hooks.ts";
import { RECEIPT_PATH } from "../store/project-root.ts";
import { saveRecords } from "../store/records.ts";
import { BUILD_ID } from "../support/build.ts";
import { readIfPresent } from "../support/files.ts";
import { launcherFiles } from "./launcher.ts";
import type { Planned } from "./plan.ts";

/** Notes that the whole lockfile is installed, so that `pull --auto` can tell at a glance when it still is. */
export async function stamp(
  { session, context, workspace, state }: Project,
  { desired, skipped }: Planned,
): Promise<void> {
  const { install, lock } = desired;
  const isDone = (name: string): boolean =>
    install.some((bundle) => bundle.name === name) || state.project.bundles.get(name)?.linkedRoot !== undefined;
  const bytes = readIfPresent(workspace.lockfile);
  if (!bytes) return rmSync(stampPath(context, workspace.folder), { force: true });
  if (skipped.length > 0 || ![...lock.bundles.keys()].every(isDone)) return;
  // git may have moved the lockfile while we worked.
  if (formatLockfile(lock) !== bytes.toString() && !state.lockBytes?.equals(bytes)) return;

  const { folder, stateFolder } = workspace;
  const paths = new Set([
    join(folder, RECEIPT_PATH),
    // It changes with any journal or lock that a run leaves.
    stateFolder,
    choicesPath(context, folder),
    ...install.flatMap(({ bundle, key }) => (bundle.components.settings ? valuesPath(context, key) : [])),
    ...install.flatMap(({ desired: { folders, files, entries }, code, routes, adapterRecords, guardFiles = {} }) => [
      // A folder's time changes when a skill in it goes.
      ...[...folders, ...files].map(({ path }) => dirname(path)),
      ...entries.map(({ file }) => file),
      ...(code
        ? [
            code.path,
            join(code.path, "launch.json"),
            ...Object.keys(guardFiles).map((path) => join(code.path, "tree", path)),
          ]
        : []),
      ...(routes.length > 0
        ? [...adapterRecords.keys(), ...launcherFiles(context), hookRecordPath(context, folder)]
        : []),
      ...routes.flatMap(({ dispatchIn }) => dispatchIn ?? []),
    ]),
  ]);
  const watched = Object.fromEntries(Array.from(paths, (path) => [path, stateOf(path)]));
  const record: Stamp = {
    build: BUILD_ID,
    folder,
    lockfile: bytes.toString(),
    harnesses: [...desired.harnesses, ...desired.choices.dropped],
    policy: await session.policyMark(),
    watched,
  };
  try {
    saveRecords(new Map([[stampPath(context, folder), Buffer.from(JSON.stringify(record))]]));
  } catch {
    // Without it, the next `pull --auto` only takes longer.
  }
}
