// What a harness loads that skilloci did not install. Only names are given: commands, URLs and variables hold tokens.
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { canonicalJson } from "../bundle/config.ts";
import type { Context } from "../context.ts";
import { formatOf, hookFiles, locate, skillFolders } from "../harness/locations.ts";
import { ourMarketplaceIn } from "../harness/place/plugin/marketplace.ts";
import type { Profile } from "../harness/profile.ts";
import { OTHER_PARTS, type OtherParts } from "../harness/profiles/other-parts.ts";
import type { Claims } from "../install/claims.ts";
import { readData } from "../install/editors/edit.ts";
import type { Workspace } from "../project/workspace.ts";
import { listIfPresent, readIfPresent, realPathOf } from "../support/files.ts";
import { isRecord, listOf } from "../support/values.ts";

export interface OtherPart {
  readonly kind: "skill" | OtherParts["kind"];
  /** For a hook, its event or its file. */
  readonly name: string;
  readonly path: string;
}

/** A file that cannot be read gives a warning, and hides nothing else. */
export function othersOf(
  profile: Profile,
  { scope, root }: Pick<Workspace, "scope" | "root">,
  claims: readonly Claims[],
  context: Context,
): OtherPart[] {
  const { hooks, mcpServers } = profile;
  const places: OtherParts[] = [
    ...(mcpServers?.files ?? []).map(({ path, at = [] }) => ({ kind: "server" as const, path, at })),
    ...hookFiles(profile).map(({ path, at = [] }) => ({ kind: "hook" as const, path, at })),
    ...(hooks && "folder" in hooks ? [{ kind: "hook" as const, path: hooks.folder }] : []),
    ...(OTHER_PARTS[profile.id] ?? []),
  ];
  const orWarn = (path: string, read: () => OtherPart[]): OtherPart[] => {
    try {
      return read();
    } catch {
      // A parser's message may quote the file.
      context.warn(`${path} cannot be read, so what it holds is not listed`);
      return [];
    }
  };
  const skills = skillFolders(profile, scope, root, context).flatMap((folder) =>
    orWarn(folder, () => inFolder("skill", folder, claims)),
  );
  const rest = places.flatMap(({ kind, path: place, at }) => {
    const path = locate(place, { profile, scope, project: root, context });
    return path ? orWarn(path, () => (at ? inFile(kind, path, at, claims) : inFolder(kind, path, claims))) : [];
  });
  return [...skills, ...rest];
}

function inFolder(kind: OtherPart["kind"], folder: string, claims: readonly Claims[]): OtherPart[] {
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

function inFile(kind: OtherPart["kind"], path: string, at: readonly string[], claims: readonly Claims[]): OtherPart[] {
  const bytes = readIfPresent(path);
  if (!bytes) return [];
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
    .map(([name]) => ({ kind, name, path }));
}

function valuesAt(value: unknown, [key, ...rest]: readonly string[]): unknown[] {
  if (key === undefined) return [value];
  if (!isRecord(value)) return [];
  return (key === "*" ? Object.values(value) : [value[key]]).flatMap((child) => valuesAt(child, rest));
}

/** Some harnesses keep one list, whose items name themselves. */
function namedIn(table: unknown, kind: OtherPart["kind"]): [name: string, value: unknown][] {
  if (Array.isArray(table)) return table.filter(isRecord).map((item) => [String(item.event ?? item.name ?? ""), item]);
  return Object.entries(isRecord(table) ? table : {}).flatMap(([name, value]): [string, unknown][] =>
    kind === "hook"
      ? listOf(value)
          .filter(isRecord)
          .map((item) => [name, item])
      : [[name, value]],
  );
}
