import { join } from "node:path";
import type { BundleIndex } from "../../bundle/model.ts";
import { filesUnder, foldPath } from "../../bundle/paths.ts";
import { isInside } from "../../support/files.ts";
import { configFiles, locate, locateAll, type Site } from "../locations.ts";
import type { Placed } from "./placement.ts";

/** The author's hand-written files for this harness go into its own folder. `skills` are the folders that we own whole. */
export function placeAuthorFiles(bundle: BundleIndex, site: Site, skills: () => readonly string[]): Placed[] {
  const { profile, scope, project, context } = site;
  const source = bundle.components.adapters[profile.id]?.files;
  const where = locate("{own}", site);
  if (source === undefined || where === undefined) return [];
  const records = (profile.approvals ?? []).flatMap((approval) => approval.records ?? []).map(({ file }) => file);
  const settings = configFiles(profile, scope, project, context).map(({ file }) => file);
  const reserved = [...locateAll(records, site), ...settings, ...skills()].map(foldPath);

  return filesUnder(bundle.files, source).map(({ path: from, ...content }) => {
    const path = join(where, source === "." ? from : from.slice(source.length + 1));
    if (!reserved.some((other) => isInside(other, foldPath(path)))) {
      return { component: "files", where, file: { path, ...content, from } };
    }
    const warning = `${from} was skipped: it would take the place of settings, a trust record or a skill's file`;
    return { component: "files", where, warning };
  });
}
