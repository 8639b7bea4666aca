import { dirname, join } from "node:path";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { BUILT_IN_PROFILES } from "../harness/catalog.ts";
import { configFiles, ownFolders, skillFolders } from "../harness/locations.ts";
import type { Profile } from "../harness/profile.ts";
import type { Claims } from "../install/claims.ts";
import { attributesFile } from "../install/vendor.ts";
import { counts } from "../project/harness-choice.ts";
import type { Workspace } from "../project/workspace.ts";
import { isInside } from "../support/files.ts";
import type { DesiredState } from "./compare.ts";

/** A receipt may come from a clone, so it may name only places where some harness keeps such things. */
export function requireHonestReceipts(
  { workspace, state, profiles, dropped = [], keepsVendored }: DesiredState,
  context: Context,
): void {
  const { ledger, project } = state;
  // Without the profile that this user installed for, and with no copy of it, the receipt is all that there is to go by.
  const isLost = (name: string): boolean => !counts({ context, workspace, state }, name);
  const unchecked = new Set<Claims>([
    ...(project.harnesses.some(isLost) ? ledger.local.bundles.values() : []),
    // These are not acted on.
    ...(keepsVendored ? ledger.vendor.bundles.values() : []),
  ]);
  const claims = ledger.owned.map(([, bundle]) => bundle).filter((bundle) => !unchecked.has(bundle));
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
