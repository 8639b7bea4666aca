import * as v from "valibot";
import { misshapen } from "../../../bundle/hook-dialects/manifest.ts";
import type { NpmPackage } from "../../../bundle/pins.ts";
import { readYaml } from "../../../support/documents.ts";
import { textOf } from "../../../support/files.ts";
import { recordOf, validate } from "../../../support/validate.ts";
import { defined } from "../../../support/values.ts";
import type { PackageLock } from "./lock.ts";

/** Yarn records no platform, so every build would be downloaded. Optional builds are named after theirs. */
const BUILD =
  /[/-](aix|android|darwin|freebsd|linux|netbsd|openbsd|sunos|win32)(?:musl)?-(arm64|arm|ia32|loong64|ppc64|riscv64|s390x|x64)(-|$)/;

const text = v.optional(v.string());
const ranges = v.optional(recordOf(v.string(), v.string()));
const lockSchema = recordOf(
  v.string(),
  v.object({
    version: v.string(),
    resolved: text,
    integrity: text,
    dependencies: ranges,
    optionalDependencies: ranges,
  }),
);

/** The lockfile leaves out the workspaces, so `workspaces` gives the folder of each by its name. */
export function readYarnLock(bytes: Buffer, file: string, workspaces: ReadonlyMap<string, string>): PackageLock {
  const lines = textOf(bytes).replaceAll("\r\n", "\n");
  if (/^__metadata:/m.test(lines)) throw misshapen(file, "Yarn 2 and later record no hash of a package's download");
  // With a colon after each field's name, and one pair of quotes around each list of ranges, it is YAML.
  const yaml = lines
    .replace(/^([^\s#].*):$/gm, (_, keys: string) => `? ${JSON.stringify(keys.replaceAll('"', ""))}\n:`)
    .replace(/^( +(?:"[^"]*"|\S+)) (?:"(.*)"|(.*))$/gm, '$1: "$2$3"');
  const entries = validate(lockSchema, readYaml(Buffer.from(yaml), file) ?? {}, { what: file });
  const optional = new Set(Object.values(entries).flatMap((entry) => Object.keys(entry.optionalDependencies ?? {})));
  const packages = new Map<string, NpmPackage>();
  const keys = new Map<string, string>();
  for (const [key, { resolved, integrity, ...rest }] of Object.entries(entries)) {
    for (const wanted of key.split(", ")) keys.set(wanted, key);
    const [, name = ""] = /^(?:.[^@]*@npm:)?(.[^@]*)@/.exec(key) ?? [];
    const [, address = resolved, sha1] = /^(https?:.*\.tgz)#([a-f0-9]{40})$/.exec(resolved ?? "") ?? [];
    const hash = integrity ?? (sha1 && `sha1-${Buffer.from(sha1, "hex").toString("base64")}`);
    const [, os, cpu] = (optional.has(name) && BUILD.exec(name)) || [];
    packages.set(
      key,
      defined({ ...rest, ...(os && cpu && { os: [os], cpu: [cpu] }), name, resolved: address, integrity: hash }),
    );
  }
  return {
    packages,
    workspaces: [...workspaces.values()],
    find(_from, name, range) {
      const [key, workspace] = [keys.get(`${name}@${range}`), workspaces.get(name)];
      return key ? { key } : workspace === undefined ? undefined : { workspace };
    },
  };
}
