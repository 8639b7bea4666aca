import { existsSync, statSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import type { Context } from "../context.ts";
import type { Records } from "../store/records.ts";
import { sha256 } from "../support/digest.ts";
import { readIfPresent } from "../support/files.ts";
import type { Project } from "./project.ts";

// A profile says which commands go into which files, and a branch can write one. So a profile file counts only with
// the content that this user named, and the store keeps a copy of that.

export type ProjectView = Pick<Project, "context" | "workspace" | "state">;

/** The file that holds what this user named under this path, if they did. */
export function namedProfileFile(site: ProjectView, name: string): string | undefined {
  const { context, workspace, state } = site;
  const [file, copy] = [resolve(workspace.root, name), copyPath(site, name)];
  const bytes = statSync(file, { throwIfNoEntry: false })?.isFile() ? readIfPresent(file) : undefined;
  if (bytes && existsSync(contentPath(context, bytes))) return file;
  // No branch can write outside the project.
  const isOwn = workspace.scope === "user" || isAbsolute(name);
  const isInstalled = state.project.harnesses.includes(name);
  if (bytes && isOwn && (isInstalled || existsSync(copy))) return file;
  if (existsSync(copy)) return copy;
  // An install that kept no copy was made from this very file, unless the file has been written since.
  return bytes && isInstalled && statSync(file).ctimeMs <= statSync(state.project.file).mtimeMs ? file : undefined;
}

/** What to keep of a profile that is being installed for. */
export function profileRecords(site: ProjectView, name: string, file: string): Records {
  const bytes = readIfPresent(file);
  return new Map(bytes ? [copyPath(site, name), contentPath(site.context, bytes)].map((path) => [path, bytes]) : []);
}

function copyPath({ context, workspace }: ProjectView, name: string): string {
  return contentPath(context, Buffer.from(`\0${workspace.folder}\0${name}`));
}

function contentPath(context: Context, bytes: Buffer): string {
  return join(context.dirs.store, "profiles", `${sha256(bytes)}.yaml`);
}
