// Earlier releases kept no copy of a receipt. Where theirs is lost, a bundle's files are known by their signed hashes.
import { lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../context.ts";
import { BUILT_IN_PROFILES } from "../harness/catalog.ts";
import { locate, skillFolders } from "../harness/locations.ts";
import { EMPTY_RECEIPT, type InstalledBundle, type Receipt } from "../install/receipt.ts";
import { storedBundlesOf } from "../store/bundles.ts";
import type { ProjectRecord } from "../store/projects.ts";
import { sha256 } from "../support/digest.ts";
import { listIfPresent } from "../support/files.ts";
import type { Workspace } from "./workspace.ts";

type Hashed = [path: string, hash: string];

/** It claims skills, commands and subagents, and no entry of a config file. */
export function inferredReceipt(context: Context, { scope, root }: Workspace, project: ProjectRecord): Receipt {
  const profiles = BUILT_IN_PROFILES.filter(({ id }) => project.harnesses.includes(id));
  const skills = profiles
    .flatMap((profile) => skillFolders(profile, scope, root, context))
    .flatMap((folder) => listIfPresent(folder).map((name) => join(folder, name)))
    .map((folder) => [folder, hashedBelow(folder)] as const);
  const prompts = profiles.flatMap((profile) =>
    [profile.commands, profile.agents].flatMap((slot) => {
      const folder = slot && locate(slot.folder, { profile, scope, project: root, context });
      return folder ? hashedBelow(folder).map(([path, hash]): Hashed => [join(folder, path), hash]) : [];
    }),
  );
  const bundles = new Map<string, InstalledBundle>();
  for (const [name, { uses }] of project.bundles) {
    const [stored] = storedBundlesOf(uses, context);
    if (!stored) continue;
    const signed = new Set(stored.hashes);
    const isSigned = ([, hash]: Hashed): boolean => signed.has(hash);
    const folders = skills
      .map(([folder, files]) => [folder, Object.fromEntries(files.filter(isSigned))] as const)
      .filter(([, files]) => "SKILL.md" in files);
    const files = new Map(prompts.filter(isSigned));
    bundles.set(name, { digest: stored.digest, folders: new Map(folders), files, entries: [] });
  }
  return { ...EMPTY_RECEIPT, harnesses: project.harnesses, bundles };
}

/** Links are not followed. */
function hashedBelow(folder: string, below = ""): Hashed[] {
  const path = join(folder, below);
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats?.isFile()) return below ? [[below, sha256(readFileSync(path))]] : [];
  const names = stats?.isDirectory() ? listIfPresent(path) : [];
  return names.flatMap((name) => hashedBelow(folder, below ? `${below}/${name}` : name));
}
