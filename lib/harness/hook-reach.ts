import type { Hook } from "../bundle/model.ts";
import { isGuard } from "../launch/hook/protocol.ts";
import { hookFiles, locate, type Site } from "./locations.ts";

/** Whether the hooks that are written to `where` count only for a session that starts at the project's root. */
export function isRootOnly(site: Site, where: string): boolean {
  const isPersonal = hookFiles(site.profile).some(({ path, personal }) => personal && locate(path, site) === where);
  return site.scope === "project" && site.profile.hooks?.rootOnly === true && !isPersonal;
}

export function subfolderWarnings(site: Site, hooks: readonly Hook[], where: string | undefined): string[] {
  if (where === undefined || !hooks.some(isGuard) || !isRootOnly(site, where)) return [];
  return [
    "a required hook is not in force when it starts in a subfolder: start it at the project's root, or also pull with --global",
  ];
}
