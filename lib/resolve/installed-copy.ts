import { lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { SMALL_FILE_BYTES } from "../bundle/content.ts";
import type { Bundle, FileEntry } from "../bundle/model.ts";
import { findFile } from "../bundle/paths.ts";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import type { Claims } from "../install/claims.ts";
import { blobPath, codeFolder } from "../store/runtime.ts";
import { sha256 } from "../support/digest.ts";
import type { Artifact } from "./artifact.ts";

export interface InstalledCopy extends Bundle {
  has(file: FileEntry): boolean;
}

/**
 * The signed files that the store and the install still hold, so that an upgrade needs no registry.
 * Reading any other throws `offline`.
 */
export function installedCopy(artifact: Artifact, claims: readonly Claims[], context: Context): InstalledCopy {
  const installed = new Map<string, string>();
  for (const { folders, files } of claims) {
    for (const [path, hash] of files) installed.set(hash, path);
    for (const [folder, holds] of folders)
      for (const [name, hash] of typeof holds === "object" ? Object.entries(holds) : [])
        installed.set(hash, join(folder, name));
  }
  const tree = join(codeFolder(context, artifact.codeId()), "tree");
  const found = new Map<string, Buffer>();
  const has = (file: FileEntry): boolean =>
    found.has(file.path) ||
    [installed.get(file.sha256), join(tree, file.path), blobPath(context, file.sha256)].some((place) => {
      const bytes = place === undefined ? undefined : intactAt(place, file);
      return bytes && found.set(file.path, bytes);
    });
  const read = (path: string): Buffer => {
    const file = findFile(artifact.index.files, path);
    const bytes = file && has(file) && found.get(path);
    if (bytes) return bytes;
    throw new SkillociError("offline", `${path} is not on this machine`);
  };
  return { ...artifact.index, has, read, stream: (path) => [read(path)] };
}

/** A receipt may come from a clone and name any path, so only a regular file of the signed size is opened. */
function intactAt(path: string, file: FileEntry): Buffer | undefined {
  try {
    const stats = lstatSync(path);
    const bytes = stats.isFile() && stats.size === file.size && stats.size <= SMALL_FILE_BYTES && readFileSync(path);
    return bytes && sha256(bytes) === file.sha256 ? bytes : undefined;
  } catch {
    return undefined;
  }
}
