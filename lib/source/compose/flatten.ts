import { posix } from "node:path";
import { descriptionsOf } from "../../bundle/descriptions.ts";
import type { Bundle, Components, Origin } from "../../bundle/model.ts";
import { namedHooks } from "../../bundle/parts.ts";
import { filesUnder, foldPath, pathInSkill } from "../../bundle/paths.ts";
import { matchPins } from "../../bundle/pins/match.ts";
import type { ServerPin } from "../../bundle/pins.ts";
import { SkillociError } from "../../errors.ts";
import { compareText } from "../../support/json.ts";
import { defined, listOf, sortedRecord, unlessEmpty } from "../../support/values.ts";
import { checkAccess, withAccess } from "../access.ts";
import { type Finding, finding } from "../findings.ts";
import { MANIFEST_FILE } from "../manifest.ts";
import type { Source } from "../read.ts";
import { checkSettings } from "../settings.ts";
import { enclosing } from "../tree.ts";
import { concerning, cutTo } from "./choice.ts";
import { merge, under } from "./merge.ts";
import type { SourceEntry } from "./sources.ts";

/** One entry of `sources:`, fetched and read. */
export interface ComposedMember {
  readonly entry: SourceEntry;
  readonly bundle: Bundle;
  readonly origin: Pick<Origin, "from" | "commit" | "digest">;
  /** What lint found in it. A signed bundle has passed already. */
  readonly findings: readonly Finding[];
}

export interface ComposedSource extends Source {
  /** The servers whose pins came with their source, and are not this one's to make. */
  readonly inherited: ReadonlySet<string>;
}

interface PlacedSource {
  readonly folder: string;
  readonly from: string;
  readonly bundle: Bundle;
  /** Its own, and those of all its sources. */
  readonly origins: readonly [string, Origin][];
  readonly findings: readonly Finding[];
}

const SOURCES_FOLDER = "sources";

/** One bundle, in which each source has a folder of its own that is the plugin root of its parts. */
export function flatten(own: Source, members: readonly ComposedMember[]): ComposedSource {
  if (own.bundle.components.skills.some(({ path }) => path === ".")) {
    throw new SkillociError("invalid-input", "A source that is one skill cannot have `sources:`", {
      hint: "Move SKILL.md and its files to skills/NAME/.",
    });
  }
  const folders = new Set(own.bundle.files.map(({ path }) => foldPath(path.split("/", 2).join("/"))));
  const placed = members.map((member) => place(member, folders));
  const merged = merge([
    own.bundle,
    ...placed.map(({ folder, bundle, from }) => ({ name: bundle.name, from, components: under(folder, bundle) })),
  ]);
  checkAccess(merged, own.manifest.access);
  const components = withAccess(merged, own.manifest.access);
  const files = [
    ...own.bundle.files,
    ...placed.flatMap(({ folder, bundle }) =>
      bundle.files.map((file) => ({ ...file, path: `${folder}/${file.path}` })),
    ),
  ].sort((a, b) => compareText(a.path, b.path));
  const findings = [...own.findings, ...placed.flatMap((one) => one.findings), ...unmetRequirements(components)];
  checkSettings(
    { ...components, requires: own.bundle.components.requires },
    {
      under: (folder) =>
        filesUnder(files, folder).map((file) => ({ ...file, location: file.path, executable: false, tracked: true })),
    },
    findings,
  );

  const inherited = placed.flatMap(({ bundle }) => pinsOf(bundle));
  const isInherited = new Set(inherited.map(({ name }) => name));
  const servers = [...own.bundle.pins.servers.filter(({ name }) => !isInherited.has(name)), ...inherited];
  const dependencies = unlessEmpty([
    ...(own.bundle.pins.dependencies ?? []),
    ...placed.flatMap(
      ({
        folder,
        bundle: {
          pins,
          components: { hooks, mcpServers },
        },
      }) =>
        hooks.length + Object.keys(mcpServers).length === 0
          ? []
          : (pins.dependencies ?? []).map((pin) => ({ ...pin, folder: posix.join(folder, pin.folder) })),
    ),
  ]);
  const byFolder = new Map(placed.map(({ folder, bundle }) => [folder, bundle]));
  const inMember = <Result>(path: string, use: (bundle: Bundle, path: string) => Result): Result | undefined => {
    const folder = enclosing(byFolder, path) ?? "";
    const bundle = byFolder.get(folder);
    return bundle && use(bundle, path.slice(folder.length + 1));
  };
  const bundle: Bundle = {
    ...own.bundle,
    components,
    pins: defined({ ...own.bundle.pins, servers: servers.sort((a, b) => compareText(a.name, b.name)), dependencies }),
    origins: sortedRecord(placed.flatMap(({ origins }) => origins)),
    files,
    read: (path) => inMember(path, (member, inner) => member.read(inner)) ?? own.bundle.read(path),
    stream: (path) => inMember(path, (member, inner) => member.stream(inner)) ?? own.bundle.stream(path),
  };
  const peek = (path: string): Buffer => inMember(path, (member, inner) => member.read(inner)) ?? own.peek(path);
  return {
    ...own,
    bundle,
    findings,
    peek,
    headers: new Map([...headersOf(bundle), ...own.headers]),
    inherited: isInherited,
  };
}

/** Cuts a member to what was chosen of it, and gives it a folder that is not taken. */
function place({ entry, bundle: whole, origin, findings }: ComposedMember, taken: Set<string>): PlacedSource {
  const selection = { only: entry.only === undefined ? undefined : listOf(entry.only), exclude: listOf(entry.exclude) };
  const bundle = cutTo(
    { ...whole, components: { ...whole.components, hooks: namedHooks(whole.components.hooks) } },
    selection,
  );
  const stem = `${SOURCES_FOLDER}/${whole.name.replace(/\.+$/, "")}`;
  let folder = stem;
  for (let count = 2; taken.has(foldPath(folder)); count++) folder = `${stem}-${count}`;
  taken.add(foldPath(folder));
  const { version, license } = whole;
  const origins: [string, Origin][] = [
    [folder, defined({ name: whole.components.namespace ?? whole.name, ...origin, version, license })],
    ...Object.entries(whole.origins ?? {}).map(([inner, one]): [string, Origin] => [`${folder}/${inner}`, one]),
  ];
  const errors = concerning(findings, whole, selection)
    .filter(({ severity }) => severity === "error")
    .map((found) => ({ ...found, file: `${folder}/${found.file}` }));
  return { folder, bundle, from: origin.from, origins, findings: errors };
}

/** Where `only` or `exclude` took away what a chosen skill requires, and nothing else supplies it. */
function unmetRequirements({ skills, mcpServers, requires }: Components): Finding[] {
  const parts = new Set([
    ...skills.map(({ name }) => `skill:${name}`),
    ...Object.keys(mcpServers).map((name) => `server:${name}`),
  ]);
  return Object.entries(requires).flatMap(([owner, needs]) =>
    [
      ...(needs.skills ?? []).map((name) => `skill:${name}`),
      ...(needs.mcpServers ?? []).map((name) => `server:${name}`),
    ]
      .filter((id) => !parts.has(id))
      .map((id) => finding("broken-reference", MANIFEST_FILE, `the skill ${owner} requires ${id}, which was left out`)),
  );
}

/** Those that still fix the code of a chosen server. */
function pinsOf({ components: { mcpServers }, pins }: Bundle): ServerPin[] {
  return pins.servers.filter(({ name }) => {
    const server = Object.hasOwn(mcpServers, name) ? mcpServers[name] : undefined;
    const match = server && matchPins(name, server, pins);
    return match && !match.stale && (match.code || !match.request);
  });
}

/** Enough of each frontmatter for lint's estimate of tokens. */
function headersOf(bundle: Bundle): [string, Record<string, unknown>][] {
  const descriptions = descriptionsOf(bundle);
  const { skills, commands, agents } = bundle.components;
  return [
    ...skills.map((skill) => [pathInSkill(skill, "SKILL.md"), `skill:${skill.name}`]),
    ...commands.map(({ path, name }) => [path, `command:${name}`]),
    ...agents.map(({ path, name }) => [path, `agent:${name}`]),
  ].map(([path = "", id = ""]) => [path, { description: descriptions[id] }]);
}
