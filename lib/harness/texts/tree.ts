import { join, posix } from "node:path";
import type { BundleIndex, FileEntry } from "../../bundle/model.ts";
import { filesUnder } from "../../bundle/paths.ts";
import { originOf } from "../../bundle/references.ts";
import type { DesiredEntry } from "../../install/desired.ts";
import { isInside } from "../../support/files.ts";
import { fillText } from "../../support/template.ts";
import { TREES } from "../locations.ts";
import { chooseFile } from "../place/config-choice.ts";
import { type Installation, inFile, isSetWhole } from "../place/placement.ts";
import { isInert, withSlashes } from "./anchor.ts";

/** Harnesses and git would act on these wherever they lie, which they do not in a native plugin. */
export const INSTRUCTIONS = /^((AGENTS|CLAUDE|GEMINI|QWEN)\.md|\.git(ignore|attributes))$|^\.[a-z]+\/rules\//;
const ACTIVE = new RegExp(String.raw`${INSTRUCTIONS.source}|^\.[a-z]+/skills/`);

/** One folder serves every harness, so that a skill in a shared folder is right for all its readers. */
export function treeFolder(project: string, name: string): string {
  return join(project, TREES, name);
}

/** The files of one plugin root. */
export function treeFiles(bundle: BundleIndex, origin: string | undefined): FileEntry[] {
  return filesUnder(bundle.files, origin ?? ".").filter(
    ({ path }) => originOf(bundle, path) === origin && !ACTIVE.test(posix.relative(`/${origin ?? ""}`, `/${path}`)),
  );
}

/** The setting that lets the agent read a plugin's files without asking, where it would have to ask. */
export function accessEntry(folder: string, site: Installation): DesiredEntry | undefined {
  const { access } = site.profile;
  const isInProject = site.scope === "project" && isInside(site.project, folder);
  if (!access || (isInProject && !access.fromSubfolders)) return undefined;
  // It holds a path of this machine, so it is never among the committed entries.
  const config = chooseFile(access.files, { ...site, vendored: false }, site.occupancy);
  if (!config || isSetWhole(config)) return undefined;
  const path = withSlashes(folder);
  const pattern = isInert(path) && path.startsWith("/") ? path : `/**/${path.split("/").slice(-3).join("/")}`;
  const value = fillText(access.rule, { folder: path, pattern });
  const at = config.at ?? [];
  return access.value === undefined
    ? { ...inFile(config), kind: "item", at, value }
    : { ...inFile(config), kind: "key", at: [...at, value], value: access.value };
}
