// A patch's file has its hash in its name, so the old lockfile and the new one each find theirs at every moment.
import { lstatSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { LIMITS } from "../bundle/limits.ts";
import type { Context } from "../context.ts";
import { type Backup, backUp } from "../install/backup.ts";
import { Boundary } from "../install/boundary.ts";
import { removeIfEmpty } from "../install/journal.ts";
import { digestOf, hexOf } from "../support/digest.ts";
import { listIfPresent, plainTextOf, writeAtomically } from "../support/files.ts";
import type { LockedBundle, Lockfile } from "./lockfile.ts";
import type { Workspace } from "./workspace.ts";

export const PATCH_FOLDER = "skilloci.patches";

export interface PatchFile {
  readonly bundle: string;
  readonly part: string;
  readonly file: string;
}

/** From the lockfile's folder. */
export function patchPath(bundle: string, part: string, digest: string): string {
  return `${PATCH_FOLDER}/${`${bundle}.${part.replace(/[^\w.-]+/g, "-")}`.slice(0, 160)}${endingOf(digest)}`;
}

export function patchFilesOf({ folder }: Workspace, bundle: string, { patches = {} }: LockedBundle): PatchFile[] {
  return Object.entries(patches).map(([part, digest]) => ({
    bundle,
    part,
    file: join(folder, patchPath(bundle, part, digest)),
  }));
}

/** The patch with that digest, whatever line endings a checkout gave it, and even if its blank lines were trimmed. */
export function readPatch(workspace: Workspace, digest: string): string | undefined {
  const folder = patchFolder(workspace);
  return listIfPresent(folder)
    .flatMap((name) => (name.endsWith(endingOf(digest)) && textAt(join(folder, name))) || [])
    .flatMap(untrimmed)
    .find((text) => digestOf(text) === digest);
}

/** A blank line of context is one space, which editors and commit hooks strip. Up to three of them end a patch. */
function untrimmed(text: string): string[] {
  return [0, 1, 2, 3].map((count) => text.replace(/(?<=\n)\n/g, " \n") + " \n".repeat(count));
}

/** Before the lockfile that names them is written. */
export function writeNewPatches(workspace: Workspace, lock: Lockfile): void {
  for (const { path, digest } of filesOf(workspace, lock)) {
    const text = lock.newPatches?.get(digest);
    if (text !== undefined && textAt(path) !== text) writeAtomically(path, text, undefined, workspace.stateFolder);
  }
}

/** Once the lockfile no longer names them. One that has no successor goes to the backups. */
export function removeOldPatches(workspace: Workspace, before: Lockfile, lock: Lockfile, context: Context): Backup[] {
  const staying = filesOf(workspace, lock);
  const gone = filesOf(workspace, before).filter(
    ({ path }) => !staying.some((one) => one.path === path) && lstatSync(path, { throwIfNoEntry: false })?.isFile(),
  );
  const backups = gone
    .filter(
      ({ path, bundle, part, digest }) =>
        !lock.bundles.get(bundle)?.patches?.[part] || digestOf(textAt(path) ?? "") !== digest,
    )
    .map(({ path }) => backUp(context, path, path));
  for (const { path } of gone) rmSync(path);
  if (gone.length > 0) removeIfEmpty([patchFolder(workspace)]);
  return backups;
}

function filesOf(workspace: Workspace, { bundles }: Lockfile): Record<"path" | "bundle" | "part" | "digest", string>[] {
  return [...bundles].flatMap(([bundle, { patches = {} }]) =>
    Object.entries(patches).map(([part, digest]) => {
      const name = patchPath(bundle, part, digest).slice(PATCH_FOLDER.length);
      return { bundle, part, digest, path: join(patchFolder(workspace), name) };
    }),
  );
}

/** A clone's link may not lead out of the project. */
function patchFolder({ scope, folder }: Workspace): string {
  const path = join(folder, PATCH_FOLDER);
  return scope === "project" ? new Boundary([folder]).follow(path) : path;
}

function textAt(path: string): string | undefined {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  // CRLF can make it twice as long.
  return stats?.isFile() && stats.size <= 2 * LIMITS.patchBytes ? plainTextOf(readFileSync(path)) : undefined;
}

function endingOf(digest: string): string {
  return `.${hexOf(digest).slice(0, 8)}.patch`;
}
