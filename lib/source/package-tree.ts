// Lays out locked packages as one tree that npm installs, whichever package manager locked them.
import { posix } from "node:path";
import { misshapen } from "../bundle/hook-dialects/manifest.ts";
import { nameAt } from "../bundle/pins/exact.ts";
import type { NpmPackage } from "../bundle/pins.ts";
import { defined, isRecord, sortedRecord, unlessEmpty } from "../support/values.ts";
import type { PackageLock } from "./dialects/locks/lock.ts";
import { nearest } from "./dialects/locks/npm.ts";

/** A package that a package.json of the source names. */
export interface DirectDependency {
  readonly name: string;
  readonly key: string;
  readonly isOptional: boolean;
}

export interface PackageTree {
  readonly packages: Record<string, NpmPackage>;
  /** The folder of each direct dependency, in their order. */
  readonly folders: readonly string[];
}

interface Edge {
  readonly name: string;
  readonly folder: string;
  readonly isOptional: boolean;
}

const KEPT_FIELDS = ["version", "integrity", "bin", "os", "cpu", "libc", "inBundle", "bundleDependencies"];
const MAX_PACKAGES = 20_000;
const MAX_FOLDER_LENGTH = 2000;

/** With `keepsFolders`, each package stays where its package manager put it. */
export function layOut(
  lock: PackageLock,
  direct: readonly DirectDependency[],
  keepsFolders: boolean,
  file: string,
): PackageTree {
  const keys = new Map<string, string>();
  const put = (folder: string, key: string): string => {
    if (keys.set(folder, key).size > MAX_PACKAGES || folder.length > MAX_FOLDER_LENGTH)
      throw misshapen(file, "its packages do not fit in one tree");
    return folder;
  };
  // Where two workspaces need different versions, the second has another name at the top.
  const folders = direct.map(({ name, key }) => {
    let folder = keepsFolders ? key : `node_modules/${name}`;
    for (let count = 2; (keys.get(folder) ?? key) !== key; count++) folder = `node_modules/${name}-${count}`;
    return put(folder, key);
  });
  const place = (at: string, name: string, key: string): string => {
    const seen = keepsFolders ? key : (nearest(keys, at, name) ?? `node_modules/${name}`);
    return put((keys.get(seen) ?? key) === key ? seen : posix.join(at, "node_modules", name), key);
  };

  const edges = new Map<string, Edge[]>();
  // From the top down, so that no later package hides one that an earlier package has found.
  for (const [at, key] of keys) {
    const wanted = needsOf(lock.packages.get(key) ?? {}, ["dependencies", "peerDependencies", "optionalDependencies"]);
    const found = wanted.flatMap(({ name, range, isOptional }) => {
      const target = lock.find({ key }, name, range);
      if (!target || !("key" in target) || (!keepsFolders && lock.packages.get(target.key)?.inBundle)) return [];
      return { name, isOptional, folder: place(at, name, target.key) };
    });
    edges.set(at, found);
  }
  const required = new Set(folders.filter((_, index) => !direct[index]?.isOptional));
  for (const at of required) for (const edge of edges.get(at) ?? []) if (!edge.isOptional) required.add(edge.folder);

  const packages = Array.from(keys, ([at, key]): [string, NpmPackage] => {
    // The lockfile alone fixes the tree, whatever `overrides` or peer settings led to it.
    const any = (optional: boolean): Record<string, string> | undefined =>
      unlessEmpty(
        sortedRecord((edges.get(at) ?? []).flatMap((edge) => (edge.isOptional === optional ? [[edge.name, "*"]] : []))),
      );
    const rest = {
      dependencies: any(false),
      optionalDependencies: any(true),
      optional: !required.has(at) || undefined,
    };
    return [at, defined({ ...essentialsOf(at, lock.packages.get(key) ?? {}, file), ...rest })];
  });
  return { packages: sortedRecord(packages), folders };
}

/** What these tables of a package.json name. */
export function needsOf(
  fields: object,
  kinds: readonly string[],
): { name: string; range: string; isOptional: boolean }[] {
  return kinds.flatMap((kind) => {
    const table: unknown = Reflect.get(fields, kind);
    const isOptional = kind === "optionalDependencies";
    return Object.entries(isRecord(table) ? table : {}).map(([name, range]) => ({
      name,
      range: String(range),
      isOptional,
    }));
  });
}

function essentialsOf(at: string, entry: NpmPackage, file: string): NpmPackage {
  const { name = "", resolved, integrity, inBundle, version } = entry;
  if (!inBundle && !(integrity && /^(https?:|$)/.test(resolved ?? ""))) throw misshapen(file, `no hash fixes ${name}`);
  // Without its address, a registry's package comes from each user's own mirror.
  const isInRegistry =
    resolved?.replace(/[?#].*/, "").endsWith(`${name.replace(/^.*\//, "")}-${version}.tgz`) && resolved.includes("/-/");
  const kept = Object.fromEntries(Object.entries(entry).filter(([field]) => KEPT_FIELDS.includes(field)));
  return defined({
    ...kept,
    name: name === nameAt(at, {}) ? undefined : name,
    resolved: isInRegistry ? undefined : resolved,
  });
}
