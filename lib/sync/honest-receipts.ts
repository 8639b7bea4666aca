import { dirname, join } from "node:path";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { BUILT_IN_PROFILES } from "../harness/catalog.ts";
import { configFiles, ownFolders, skillFolders } from "../harness/locations.ts";
import type { Profile } from "../harness/profile.ts";
import { attributesFile } from "../install/vendor.ts";
import type { Workspace } from "../project/workspace.ts";
import { isInside } from "../support/files.ts";
import type { DesiredState } from "./compare.ts";

/** A receipt may come from a clone, so it may name only places where some harness keeps such things. */
export function requireHonestReceipts(
  { workspace, state, profiles, dropped = [] }: DesiredState,
  context: Context,
): void {
  const claims = state.ledger.owned.map(([, bundle]) => bundle);
  const paths = claims.flatMap(({ folders, files }) => [...folders.keys(), ...files.keys()]);
  const edited = claims.flatMap(({ entries }) => entries.map(({ file }) => file));
  const straysFor = (candidates: readonly Profile[]): string[] => {
    const { folders, configs } = placesOf(candidates, workspace, context);
    const parents = new Set(paths.map((path) => dirname(path)));
    for (const parent of parents) if (folders.some((folder) => isInside(folder, parent))) parents.delete(parent);
    return [...paths.filter((path) => parents.has(dirname(path))), ...edited.filter((file) => !configs.includes(file))];
  };
  const details = straysFor(profiles).length > 0 ? straysFor([...profiles, ...dropped, ...BUILT_IN_PROFILES]) : [];
  if (details.length === 0) return;
  throw new SkillociError(
    "invalid-input",
    `A receipt in ${workspace.stateFolder} claims places where skilloci never writes`,
    {
      details,
      advice: (command) =>
        `Find out who changed it. Then delete ${join(workspace.stateFolder, "*.json")} and run ${command("pull")}.`,
    },
  );
}

function placesOf(
  profiles: readonly Profile[],
  { root }: Workspace,
  context: Context,
): { folders: string[]; configs: string[] } {
  return {
    folders: profiles.flatMap((profile) => [
      ...skillFolders(profile, "project", root, context),
      ...ownFolders(profile, "project", root, context),
    ]),
    configs: [
      attributesFile(root),
      ...profiles.flatMap((profile) => configFiles(profile, "project", root, context).map(({ file }) => file)),
    ],
  };
}
