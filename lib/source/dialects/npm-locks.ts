import * as v from "valibot";
import type { Declaration } from "../../bundle/hook-dialects/manifest.ts";
import { type NpmPackage, npmPackageSchema } from "../../bundle/pins.ts";
import { recordOf, validate } from "../../support/validate.ts";
import { defined, isRecord } from "../../support/values.ts";

/** In order of precedence. */
export const NPM_LOCKS = ["npm-shrinkwrap.json", "package-lock.json", "bun.lock"];
export const UNREAD_LOCKS = ["pnpm-lock.yaml", "yarn.lock", "bun.lockb"];

const npmSchema = v.object({ packages: recordOf(v.string(), v.looseObject({})) });
const bunSchema = v.object({ packages: recordOf(v.string(), v.tupleWithRest([v.string()], v.unknown())) });

/** Every package of a lockfile by its folder, as npm writes them. */
export function lockedPackages({ file, fields }: Declaration): Record<string, NpmPackage> {
  const origin = { what: file };
  const entries = file.endsWith("bun.lock")
    ? Object.entries(validate(bunSchema, fields, origin).packages).map(fromBun)
    : fields.lockfileVersion === 1
      ? fromFirstVersion(fields.dependencies, "")
      : Object.entries(validate(npmSchema, fields, origin).packages);
  const installed = entries.filter(([folder]) => folder.startsWith("node_modules/"));
  return validate(recordOf(v.string(), npmPackageSchema), Object.fromEntries(installed), origin);
}

function fromFirstVersion(tree: unknown, parent: string): [string, unknown][] {
  return Object.entries(isRecord(tree) ? tree : {}).flatMap(([name, entry]): [string, unknown][] => {
    const { requires, dependencies, bundled, ...rest } = isRecord(entry) ? entry : ({} as Record<string, unknown>);
    const folder = `${parent}node_modules/${name}`;
    return [
      [folder, { ...rest, dependencies: requires, inBundle: bundled }],
      ...fromFirstVersion(dependencies, `${folder}/`),
    ];
  });
}

/** A key is the names from the top down, and a registry's package is `[name@version, address, fields, hash]`. */
function fromBun([key, [id, address, fields, integrity]]: [string, [string, ...unknown[]]]): [string, unknown] {
  const folder = (key.match(/(@[^/]+\/)?[^/]+/g) ?? []).map((name) => `node_modules/${name}`).join("/");
  const [, name = "", version] = /^(.[^@]*)@(.*)$/.exec(id) ?? [];
  const { bin, bundled, ...rest } = isRecord(fields) ? fields : ({} as Record<string, unknown>);
  const programs = typeof bin === "string" ? { [name.replace(/^.*\//, "")]: bin } : bin;
  const alias = folder.endsWith(`node_modules/${name}`) ? undefined : name;
  const known = { name: alias, version, resolved: address || undefined, integrity, bin: programs, inBundle: bundled };
  return [folder, defined({ ...rest, ...known })];
}
