// What a harness's folders and config files hold that skilloci did not write, for `status` and for `import --out`.
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { canonicalJson } from "../bundle/config.ts";
import { formatOf, hookFiles, locate, type Site, skillFolders } from "../harness/locations.ts";
import { ourMarketplaceIn } from "../harness/place/plugin/marketplace.ts";
import type { OtherParts } from "../harness/profiles/other-parts.ts";
import type { Claims } from "../install/claims.ts";
import { readData } from "../install/editors/edit.ts";
import { listIfPresent, readIfPresent, realPathOf } from "../support/files.ts";
import { isRecord, listOf } from "../support/values.ts";

export interface FoundPart {
  readonly kind: "skill" | OtherParts["kind"];
  /** For a hook, its event or its file. */
  readonly name: string;
  readonly path: string;
  /** Its entry in a config file, which may hold a token. */
  readonly value?: unknown;
}

/** A folder of parts or, with `at`, a table in a config file. */
export type PartsPlace = Pick<FoundPart, "kind" | "path"> & Pick<OtherParts, "at">;

/** Where the harness keeps skills, servers and hooks, and where those of `more` are on this machine. */
export function partsPlaces(site: Site, more: readonly OtherParts[] = []): PartsPlace[] {
  const { profile, scope, project, context } = site;
  const { hooks, mcpServers } = profile;
  const places: OtherParts[] = [
    ...(mcpServers?.files ?? []).map(({ path, at = [] }) => ({ kind: "server" as const, path, at })),
    ...hookFiles(profile).map(({ path, at = [] }) => ({ kind: "hook" as const, path, at })),
    ...(hooks && "folder" in hooks ? [{ kind: "hook" as const, path: hooks.folder }] : []),
    ...more,
  ];
  return [
    ...skillFolders(profile, scope, project, context).map((path) => ({ kind: "skill" as const, path })),
    ...places.flatMap((place) => {
      const path = locate(place.path, site);
      return path ? [{ ...place, path }] : [];
    }),
  ];
}

export function partsAt({ kind, path, at }: PartsPlace, claims: readonly Claims[]): FoundPart[] {
  return at ? inFile(kind, path, at, claims) : inFolder(kind, path, claims);
}

function inFolder(kind: FoundPart["kind"], folder: string, claims: readonly Claims[]): FoundPart[] {
  const isPart = (path: string): boolean =>
    kind === "skill"
      ? existsSync(join(path, "SKILL.md"))
      : kind !== "plugin" || statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
  const isOurs = (path: string): boolean =>
    claims.some(
      ({ folders, files, entries }) =>
        folders.has(path) || files.has(path) || entries.some(({ file }) => file === path),
    );
  return listIfPresent(folder)
    .map((name) => ({ kind, name, path: join(folder, name) }))
    .filter(({ path }) => isPart(path) && !isOurs(path));
}

function inFile(kind: FoundPart["kind"], path: string, at: readonly string[], claims: readonly Claims[]): FoundPart[] {
  const bytes = readIfPresent(path);
  if (!bytes?.length) return [];
  const document = readData(bytes, formatOf(path) === "toml" ? "toml" : "json", path);
  const ours = claims
    .flatMap(({ entries }) => entries)
    .flatMap((entry) => ("at" in entry && realPathOf(entry.file) === realPathOf(path) ? [entry] : []));
  const isOurs = (name: string, value: unknown): boolean =>
    (kind === "plugin" && ourMarketplaceIn(name) !== undefined) ||
    ours.some((entry) =>
      entry.kind === "key"
        ? isDeepStrictEqual(entry.at, [...at, name])
        : canonicalJson([entry.value]) === canonicalJson([value]),
    );
  return valuesAt(document, at)
    .flatMap((table) => namedIn(table, kind))
    .filter(([name, value]) => value !== false && !isOurs(name, value))
    .map(([name, value]) => ({ kind, name, path, value }));
}

function valuesAt(value: unknown, [key, ...rest]: readonly string[]): unknown[] {
  if (key === undefined) return [value];
  if (!isRecord(value)) return [];
  return (key === "*" ? Object.values(value) : [value[key]]).flatMap((child) => valuesAt(child, rest));
}

/** Some harnesses keep one list, whose items name themselves. */
function namedIn(table: unknown, kind: FoundPart["kind"]): [name: string, value: unknown][] {
  if (Array.isArray(table)) return table.filter(isRecord).map((item) => [String(item.event ?? item.name ?? ""), item]);
  return Object.entries(isRecord(table) ? table : {}).flatMap(([name, value]): [string, unknown][] =>
    kind === "hook"
      ? listOf(value)
          .filter(isRecord)
          .map((item) => [name, item])
      : [[name, value]],
  );
}
