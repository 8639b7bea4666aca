import { posix } from "node:path";
import * as v from "valibot";
import { misshapen } from "../../../bundle/hook-dialects/manifest.ts";
import type { NpmPackage } from "../../../bundle/pins.ts";
import { readYaml } from "../../../support/documents.ts";
import { recordOf, validate } from "../../../support/validate.ts";
import { defined } from "../../../support/values.ts";
import type { Dependent, PackageLock } from "./lock.ts";

const table = <Schema extends v.GenericSchema>(schema: Schema) => v.optional(recordOf(v.string(), schema));
const text = v.optional(v.string());
const texts = v.optional(v.array(v.string()));
const direct = table(v.object({ version: v.string() }));
const importer = v.object({ dependencies: direct, optionalDependencies: direct });
const edges = v.object({ dependencies: table(v.string()), optionalDependencies: table(v.string()) });
const entry = v.object({
  ...edges.entries,
  ...{ name: text, version: text, os: texts, cpu: texts, libc: texts, patched: v.optional(v.boolean()) },
  resolution: v.object({ integrity: text, tarball: text, directory: text }),
});
const versionSchema = v.looseObject({ lockfileVersion: v.string() });
const lockSchema = v.object({
  ...importer.entries,
  importers: table(importer),
  packages: table(entry),
  snapshots: table(edges),
});

/** Version 9 keys a package as `name@version(peers)`, and version 6 puts a `/` in front. */
export function readPnpmLock(bytes: Buffer, file: string): PackageLock {
  // A document for pnpm's own tools may come first.
  const fields = readYaml(bytes.subarray(bytes.lastIndexOf("\n---") + 1), file);
  const { lockfileVersion } = validate(versionSchema, fields, { what: file });
  if (!/^[69]\b/.test(lockfileVersion)) throw misshapen(file, `its version ${lockfileVersion} is not read`);
  const lock = validate(lockSchema, fields, { what: file });
  const importers = new Map(Object.entries(lock.importers ?? { ".": lock }));
  const described = new Map(Object.entries(lock.packages ?? {}));
  const packages = new Map<string, NpmPackage>();
  const folders = new Map<string, string>();
  for (const [key, { dependencies, optionalDependencies }] of Object.entries(lock.snapshots ?? lock.packages ?? {})) {
    const id = key.replace(/\(.*/, "");
    const found = described.get(key) ?? described.get(id);
    if (!found) continue;
    const [, keyName, keyVersion] = /^\/?(.[^@]*)@(.*)$/.exec(id) ?? [];
    const { name = keyName, version = keyVersion, resolution, patched, os, cpu, libc } = found;
    if (resolution.directory) folders.set(key, posix.normalize(resolution.directory));
    // The hash is that of the package before its patch.
    const integrity = patched || key.startsWith(`${id}(patch_hash=`) ? undefined : resolution.integrity;
    const source = { name, version, integrity, resolved: resolution.tarball };
    packages.set(key, defined({ ...source, ...{ os, cpu, libc, dependencies, optionalDependencies } }));
  }
  const named = (name: string, version: string): Dependent | undefined => {
    const key = [`${name}@${version}`, `/${name}@${version}`, version].find((one) => packages.has(one));
    const workspace = key && folders.get(key);
    return workspace ? { workspace } : key === undefined ? undefined : { key };
  };
  return {
    packages,
    workspaces: [...importers.keys()],
    find(from, name, range) {
      if ("key" in from) return named(name, range);
      const own = importers.get(from.workspace);
      const copied = own ? undefined : [...folders].find(([, folder]) => folder === from.workspace);
      const { dependencies, optionalDependencies } =
        own ?? lock.snapshots?.[copied?.[0] ?? ""] ?? described.get(copied?.[0] ?? "") ?? {};
      const wanted = new Map(Object.entries({ ...dependencies, ...optionalDependencies })).get(name);
      const version = typeof wanted === "object" ? wanted.version : wanted;
      if (version?.startsWith("link:")) return { workspace: posix.join(from.workspace, version.slice("link:".length)) };
      return version === undefined ? undefined : named(name, version);
    },
  };
}
