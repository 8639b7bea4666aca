import { dirname, join, resolve } from "node:path";
import * as v from "valibot";
import type { Context } from "../context.ts";
import { readIfPresent } from "../support/files.ts";
import { recordOf, validate } from "../support/validate.ts";
import { canonicalHost, localPathOf, parseReference, prefixesOf, splitRepository } from "./reference.ts";

export interface HostSettings {
  readonly plainHttp?: boolean;
  /** Absolute. */
  readonly caFile?: string;
}

export interface Settings {
  /** By repository prefix. */
  readonly mirrors: ReadonlyMap<string, readonly string[]>;
  readonly registries: ReadonlyMap<string, HostSettings>;
  /** Defaults for bundles' settings, by a bundle's name or repository. The later wins. */
  readonly defaults: readonly [string, Readonly<Record<string, string | number | boolean>>][];
  readonly catalog?: CatalogSettings;
  /** A TUF repository to read in place of the public Sigstore's, and the path of its first root if it has its own. */
  readonly sigstore?: { readonly mirror: string; readonly root?: string };
}

/** The catalogue that `search` uses by default, and who signs it. Paths are absolute. */
export type CatalogSettings = v.InferOutput<typeof catalogSchema>;

const HOST = /[\w.:[\]-]+/.source;
const PREFIX = `${HOST}(/[a-z0-9._-]+)*/?`;
const MIRROR_FORMS = "must be a repository prefix with no scheme, oci:DIR or oci-archive:FILE, or a list of them";

const host = matching(HOST, "must be a host, with no scheme or path");
const prefix = matching(PREFIX, "must be a host or the start of a repository, with no scheme, tag or *");
const mirror = matching(`${PREFIX}|oci(-archive)?:(?!//).+`, MIRROR_FORMS);
const mirrorList = v.union([mirror, v.pipe(v.array(mirror), v.minLength(1))], MIRROR_FORMS);
const hostSchema = v.strictObject({ plainHttp: v.optional(v.boolean()), caFile: v.optional(v.string()) });
const text = v.optional(v.string());
const catalogSchema = v.strictObject({
  from: v.string(),
  key: text,
  identity: text,
  issuer: text,
  sourceRepository: text,
  trustedRoot: text,
});

export const settingsSchema = v.strictObject({
  $schema: v.optional(v.string()),
  mirrors: v.pipe(
    v.nullish(recordOf(prefix, mirrorList)),
    v.description("For each repository prefix, where to read from instead, in order"),
  ),
  registries: v.pipe(v.nullish(recordOf(host, hostSchema)), v.description("How to reach each registry host")),
  catalog: v.pipe(
    v.nullish(v.lazy((input) => (typeof input === "object" ? catalogSchema : v.union([v.string(), catalogSchema])))),
    v.description("The catalogue that search uses by default: its reference, or `from` and a signer"),
  ),
  settings: v.pipe(
    v.nullish(recordOf(v.string(), recordOf(v.string(), v.union([v.string(), v.number(), v.boolean()])))),
    v.description("For each bundle's name or repository, defaults for its settings that are not secret"),
  ),
  sigstore: v.pipe(
    v.nullish(
      v.strictObject({
        mirror: v.pipe(v.string(), v.regex(/^https?:\/\/\S+$/, "must be an http or https URL")),
        root: text,
      }),
    ),
    v.description("Where Sigstore's trusted root and signing config are refreshed from: a TUF repository"),
  ),
});

/** The user's entries replace the machine's. Paths are relative to the file that holds them. */
export async function loadSettings(context: Context): Promise<Settings> {
  const mirrors = new Map<string, readonly string[]>();
  const registries = new Map<string, HostSettings>();
  const defaults: Settings["defaults"][number][] = [];
  let catalog: CatalogSettings | undefined;
  let sigstore: Settings["sigstore"];
  for (const folder of [context.dirs.machineConfig, context.dirs.config]) {
    const file = join(folder, "config.yaml");
    const bytes = readIfPresent(file);
    if (!bytes) continue;
    const { readYaml } = await import("../support/documents.ts");
    const hint =
      "It takes `mirrors` (prefix: mirror), `registries` (host: { plainHttp, caFile }), `settings`, `catalog` and `sigstore`. See docs/guides/registries.md.";
    const settings = validate(settingsSchema, readYaml(bytes, file) ?? {}, { what: file, hint });
    const absolute = (path: string): string =>
      resolve(
        dirname(file),
        path.replace(/^~(?=[/\\])/, () => context.home),
      );
    const located = (place: string): string | undefined => {
      const local = localPathOf(place);
      return local && `${local.scheme}:${absolute(local.path)}`;
    };
    for (const [from, places] of Object.entries(settings.mirrors ?? {})) {
      mirrors.set(
        canonicalPrefix(from),
        [places].flat().map((place) => located(place) ?? canonicalPrefix(place)),
      );
    }
    for (const [name, { plainHttp, caFile }] of Object.entries(settings.registries ?? {})) {
      registries.set(canonicalHost(name), { plainHttp, caFile: caFile && absolute(caFile) });
    }
    for (const [bundle, values] of Object.entries(settings.settings ?? {}))
      defaults.push([located(bundle) ?? bundle, values]);
    if (settings.sigstore) {
      const { mirror, root } = settings.sigstore;
      sigstore = { mirror, root: root && absolute(root) };
    }
    if (settings.catalog) {
      const given: CatalogSettings =
        typeof settings.catalog === "string" ? { from: settings.catalog } : settings.catalog;
      const { from, key, trustedRoot } = given;
      catalog = {
        ...given,
        from: located(from) ?? from,
        key: key && absolute(key),
        trustedRoot: trustedRoot && absolute(trustedRoot),
      };
    }
  }
  return { mirrors, registries, defaults, catalog, sigstore };
}

/** Where a repository is read from, by the longest prefix that matches whole segments. */
export function mirrorsOf(repository: string, { mirrors }: Settings): string[] | undefined {
  const match = prefixesOf(repository).find((candidate) => mirrors.has(candidate));
  if (match === undefined) return undefined;
  const rest = repository.slice(match.length);
  return mirrors
    .get(match)
    ?.map((place) => (localPathOf(place) ? place + rest : parseReference(place + rest).repository));
}

export function canonicalPrefix(text: string): string {
  return `${canonicalHost(text)}/${splitRepository(text).path}`.replace(/\/+$/, "");
}

function matching(pattern: string, message: string): v.GenericSchema<string> {
  return v.pipe(v.string(), v.regex(new RegExp(`^(${pattern})$`), message));
}
