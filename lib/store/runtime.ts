import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Components, Hook, Sourced, StdioServer } from "../bundle/model.ts";
import type { Pins } from "../bundle/pins.ts";
import type { Context } from "../context.ts";
import { hasCode, SkillociError } from "../errors.ts";

/** What `pull` records beside a bundle's code, from signed data, for the launcher. */
export interface LaunchRecord extends Pick<Components, "hooks" | "mcpServers" | "settings"> {
  readonly name: string;
  readonly pins: Pins;
  /** The plugin root of a linked working tree. Otherwise it is the store's own copy. */
  readonly linkedRoot?: string;
}

export interface Runtime extends LaunchRecord {
  /** The plugin root. */
  readonly root: string;
  /** The store's copy of the bundle's files. */
  readonly tree: string;
}

/** `codeId` is the hex SHA-256 that config entries pass to `skilloci run`. */
export function codeFolder(context: Context, codeId: string): string {
  return join(context.dirs.store, "code", codeId);
}

/** A part that came from another source has that source's folder as its plugin root. */
export function rootOf({ root, tree }: Pick<Runtime, "root" | "tree">, { origin }: Sourced): string {
  return origin === undefined ? root : join(tree, origin);
}

/** Writable, and kept across versions. It may not exist yet. `key` is the bundle's key. */
export function dataFolder(context: Context, key: string): string {
  return join(context.dirs.data, key);
}

export function versionPath(context: Context, codeId: string): string {
  return join(context.dirs.store, "versions", codeId);
}

/** By part, the variables that look like secrets and were shown at review. */
export function shownSecretsPath(codeId: string, { dirs }: Context): string {
  return join(dirs.store, "variables", `${codeId}.json`);
}

export function blobPath(context: Context, sha256: string): string {
  return join(context.dirs.store, "blobs", sha256);
}

/** Loaded at every hook call, so this file imports nothing heavy. */
export function openRuntime(context: Context, codeId: string): Runtime {
  const folder = codeFolder(context, codeId);
  const record = JSON.parse(readPulled(codeId, join(folder, "launch.json")).toString()) as LaunchRecord;
  const tree = join(folder, "tree");
  return { ...record, root: record.linkedRoot ?? tree, tree };
}

/** A file of an installed adapter, by its hex SHA-256. */
export function readStoredFile(context: Context, sha256: string): Buffer {
  return readPulled(sha256, blobPath(context, sha256));
}

/** A hook or a server that frontmatter declares. Its entry names it by the hash of this record. */
export interface LaunchedField {
  readonly codeId: string;
  readonly hook?: Hook & { readonly name: string };
  readonly server?: StdioServer;
}

/** Undefined for an id that is no hash, and for the record of other code. */
export function readLaunchedField(context: Context, codeId: string, id: string): LaunchedField | undefined {
  const record = /^[a-f0-9]{64}$/.test(id)
    ? (JSON.parse(readStoredFile(context, id).toString()) as LaunchedField)
    : undefined;
  return record?.codeId === codeId ? record : undefined;
}

function readPulled(id: string, path: string): Buffer {
  try {
    if (/^[a-f0-9]{64}$/.test(id)) return readFileSync(path);
  } catch (error) {
    if (!hasCode(error, "ENOENT")) throw error;
  }
  throw new SkillociError("invalid-input", `${id.slice(0, 12)} has not been pulled by this user`, {
    hint: "Run `skilloci pull` in the project, or `skilloci pull --global`.",
  });
}
