import { posix } from "node:path";
import * as v from "valibot";
import type { Declaration } from "../../../bundle/hook-dialects/manifest.ts";
import { nameAt } from "../../../bundle/pins/exact.ts";
import { npmPackageSchema } from "../../../bundle/pins.ts";
import { recordOf, validate } from "../../../support/validate.ts";
import { defined, isRecord } from "../../../support/values.ts";
import type { PackageLock } from "./lock.ts";

type Entry = [folder: string, fields: unknown];

const npmSchema = v.object({ packages: recordOf(v.string(), v.looseObject({})) });
const bunSchema = v.object({ packages: recordOf(v.string(), v.tupleWithRest([v.string()], v.unknown())) });
const entrySchema = v.looseObject({ ...npmPackageSchema.entries, link: v.optional(v.boolean()) });

export function readNpmLock({ file, fields }: Declaration): PackageLock {
  if (fields.lockfileVersion === 1) return lockOf(fromFirstVersion(fields.dependencies, ""), file);
  return lockOf(Object.entries(validate(npmSchema, fields, { what: file }).packages), file);
}

/** A key is the names from the top down, and a registry's package is `[name@version, address, fields, hash]`. */
export function readBunLock({ file, fields }: Declaration): PackageLock {
  const packages = new Map(Object.entries(validate(bunSchema, fields, { what: file }).packages));
  const linkAt = (key = ""): string | undefined =>
    /^.[^@]*@(?:workspace|file):(.*)$/.exec(packages.get(key)?.[0] ?? "")?.[1];
  const entries = Array.from(packages, ([key, [id, address, details, integrity]]): Entry => {
    const names: string[] = key.match(/(@[^/]+\/)?[^/]+/g) ?? [];
    const workspace = names.length > 1 ? linkAt(names[0]) : undefined;
    const below = names.slice(workspace ? 1 : 0).map((name) => `node_modules/${name}`);
    const folder = posix.join(workspace ?? ".", ...below);
    if (linkAt(key)) return [folder, { link: true, resolved: linkAt(key) }];
    const [, name = "", version] = /^(.[^@]*)@(.*)$/.exec(id) ?? [];
    const { bin, bundled, ...rest } = isRecord(details) ? details : ({} as Record<string, unknown>);
    const programs = typeof bin === "string" ? { [name.replace(/^.*\//, "")]: bin } : bin;
    const known = { name, version, resolved: address || undefined, integrity, bin: programs, inBundle: bundled };
    return [folder, defined({ ...rest, ...known })];
  });
  return lockOf(entries, file);
}

function fromFirstVersion(tree: unknown, parent: string): Entry[] {
  return Object.entries(isRecord(tree) ? tree : {}).flatMap(([name, entry]): Entry[] => {
    const { requires, dependencies, bundled, ...rest } = isRecord(entry) ? entry : ({} as Record<string, unknown>);
    const folder = `${parent}node_modules/${name}`;
    return [
      [folder, { ...rest, dependencies: requires, inBundle: bundled }],
      ...fromFirstVersion(dependencies, `${folder}/`),
    ];
  });
}

function lockOf(entries: readonly Entry[], file: string): PackageLock {
  const installed = Object.fromEntries(entries.filter(([folder]) => /(^|\/)node_modules\//.test(folder)));
  const checked = Object.entries(validate(recordOf(v.string(), entrySchema), installed, { what: file }));
  const packages = new Map(checked.map(([key, entry]) => [key, { ...entry, name: nameAt(key, entry) }]));
  const links = new Map(
    checked.flatMap(([key, { link, resolved = "" }]) => (link ? [[key, posix.normalize(resolved)]] : [])),
  );
  return {
    packages,
    workspaces: [...new Set(links.values())],
    hasFolders: true,
    find(from, name) {
      const key = nearest(packages, "key" in from ? from.key : from.workspace, name);
      const workspace = key && links.get(key);
      return workspace ? { workspace } : key === undefined ? undefined : { key };
    },
  };
}

/** The folder in which Node finds a package, from a file in the folder `at`. */
export function nearest(folders: ReadonlyMap<string, unknown>, at: string, name: string): string | undefined {
  const folder = posix.join(at, "node_modules", name);
  if (folders.has(folder)) return folder;
  return at === posix.dirname(at) ? undefined : nearest(folders, posix.dirname(at), name);
}
