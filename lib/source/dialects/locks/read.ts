import { posix } from "node:path";
import { misshapen } from "../../../bundle/hook-dialects/manifest.ts";
import { asText, isRecord } from "../../../support/values.ts";
import { choose } from "../../patterns.ts";
import type { Tree } from "../../tree.ts";
import { readDeclaration } from "../plugin.ts";
import type { PackageLock } from "./lock.ts";
import { readBunLock, readNpmLock } from "./npm.ts";
import { readPnpmLock } from "./pnpm.ts";
import { readYarnLock } from "./yarn.ts";

/** In order of precedence. */
export const LOCK_FILES = [
  "npm-shrinkwrap.json",
  "package-lock.json",
  "bun.lock",
  "pnpm-lock.yaml",
  "yarn.lock",
  "bun.lockb",
];

/** The tree has the lockfile and its package.json at the top. */
export function readLock(tree: Tree, file: string): PackageLock {
  if (file === "bun.lockb") throw misshapen(file, "it is binary, where bun.lock would be read");
  if (file === "yarn.lock") return readYarnLock(tree.read(file), file, declaredWorkspaces(tree));
  if (file === "pnpm-lock.yaml") return readPnpmLock(tree.read(file), file);
  return (file === "bun.lock" ? readBunLock : readNpmLock)(readDeclaration(tree, file));
}

function declaredWorkspaces(tree: Tree): Map<string, string> {
  const { workspaces } = readDeclaration(tree, "package.json").fields;
  const listed: unknown = isRecord(workspaces) ? workspaces.packages : workspaces;
  const patterns = (Array.isArray(listed) ? listed : []).map((pattern) => `${pattern}/package.json`);
  const manifests = tree.files.flatMap(({ path }) => (path.endsWith("/package.json") ? path : []));
  const { chosen } = choose(patterns.length > 0 ? manifests : [], patterns, []);
  return new Map(chosen.map((path) => [asText(readDeclaration(tree, path).fields.name) ?? path, posix.dirname(path)]));
}
