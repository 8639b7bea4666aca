import { posix } from "node:path";
import type { AdapterSettings, Bundle, Components, Hook, Sourced } from "../../bundle/model.ts";
import { namedHooks, partsOf } from "../../bundle/parts.ts";
import { foldPath } from "../../bundle/paths.ts";
import { SkillociError } from "../../errors.ts";
import { compareText } from "../../support/json.ts";
import { defined, sortedRecord, unlessEmpty } from "../../support/values.ts";

/** The components of one source, or the publisher's own, with paths as the composed bundle has them. */
export interface Contribution {
  readonly components: Components;
  /** The source's `from`. Absent for the publisher's own. */
  readonly from?: string;
  readonly name: string;
}

/** Moves a source's components under its folder. Those that it took from its own sources keep their place within it. */
export function under(folder: string, { components }: Pick<Bundle, "components">): Components {
  const own = <Item extends Sourced>(item: Item): Item => ({ ...item, origin: posix.join(folder, item.origin ?? ".") });
  const file = <Item extends Sourced & { readonly path: string }>(item: Item): Item => ({
    ...own(item),
    path: posix.join(folder, item.path),
  });
  const adapters = Object.entries(components.adapters).map(([id, { files, bindings }]) => [
    id,
    defined({ files: files && `${folder}/${files}`, bindings }),
  ]);
  return {
    ...components,
    skills: components.skills.map(file),
    commands: components.commands.map(file),
    agents: components.agents.map(file),
    extras: components.extras?.map(file),
    settings: components.settings?.map(own),
    instructions: components.instructions?.map(file),
    hooks: components.hooks.map(own),
    languageServers: components.languageServers?.map(own),
    mcpServers: Object.fromEntries(Object.entries(components.mcpServers).map(([name, server]) => [name, own(server)])),
    adapters: Object.fromEntries(adapters),
  };
}

/** The first contribution is the publisher's own. */
export function merge(contributions: readonly [Contribution, ...Contribution[]]): Components {
  requireNoClash(contributions);
  const all = contributions.map(({ components }) => components);
  const byName = <Item extends { readonly name: string }>(
    pick: (one: Components) => readonly Item[] | undefined,
  ): Item[] => all.flatMap((one) => pick(one) ?? []).sort((a, b) => compareText(a.name, b.name));
  return defined({
    ...contributions[0].components,
    skills: byName(({ skills }) => skills),
    commands: byName(({ commands }) => commands),
    agents: byName(({ agents }) => agents),
    extras: unlessEmpty(byName(({ extras }) => extras)),
    languageServers: unlessEmpty(byName(({ languageServers }) => languageServers)),
    settings: unlessEmpty(byName(({ settings }) => settings)),
    omitted: unlessEmpty(all.flatMap(({ omitted = [] }) => omitted)),
    instructions: unlessEmpty(all.flatMap(({ instructions = [] }) => instructions)),
    hooks: mergeHooks(contributions),
    mcpServers: sortedRecord(all.flatMap(({ mcpServers }) => Object.entries(mcpServers))),
    router: all.find(({ router }) => router)?.router,
    tools: mergeRecords(
      all.map(({ tools }) => tools),
      bothRanges,
    ),
    requires: sortedRecord(
      all
        .flatMap(({ requires, skills }, position) =>
          Object.entries(requires).filter(([name]) => position === 0 || skills.some((skill) => skill.name === name)),
        )
        .reverse(),
    ),
    adapters: mergeRecords(
      all.map(({ adapters }) => adapters),
      mergeAdapters,
    ),
  });
}

/** Many plugins have a hook called session-start, and all of them should run. */
function mergeHooks(contributions: readonly Contribution[]): Hook[] {
  const taken = new Set<string>();
  return contributions.flatMap(({ name: source, components }) =>
    namedHooks(components.hooks).map((hook) => {
      let name = taken.has(hook.name) ? `${source}-${hook.name}` : hook.name;
      for (let count = 2; taken.has(name); count++) name = `${source}-${hook.name}-${count}`;
      taken.add(name);
      return { ...hook, name };
    }),
  );
}

function requireNoClash(contributions: readonly Contribution[]): void {
  const owners = new Map<string, Contribution>();
  const details = contributions.flatMap((one) =>
    claimsOf(one, contributions[0]).flatMap(({ what, part }) => {
      const first = owners.get(foldPath(what)) ?? one;
      owners.set(foldPath(what), first);
      if (first === one) return [];
      const cure = part ? `add \`exclude: [${part}]\` to` : "list the parts that you want under `only:` of";
      return [`${what} is in both ${first.from ?? "this source"} and ${one.from}: ${cure} ${one.from}`];
    }),
  );
  if (details.length === 0) return;
  throw new SkillociError("invalid-input", "The sources clash", {
    details,
    hint: "Add those lines to the entries of `sources:` in skilloci.yaml.",
  });
}

/** The names that must be unique in a bundle, each with the part to exclude if two sources clash. */
function claimsOf({ components }: Contribution, own: Contribution | undefined): { what: string; part?: string }[] {
  const { router, extras = [], languageServers = [], adapters } = components;
  return [
    ...partsOf({ components }).flatMap(({ id, kind }) => (kind === "hook" ? [] : [{ what: id, part: id }])),
    // The publisher's own `router:` chooses.
    ...(router && !own?.components.router ? [{ what: "A router", part: `skill:${router}` }] : []),
    ...extras.flatMap(({ kind, name }) => (kind === "rules" ? [] : [{ what: `${kind}/${name}` }])),
    ...languageServers.map(({ name }) => ({ what: `The language server ${name}` })),
    ...Object.entries(adapters).flatMap(([id, { files }]) => (files ? [{ what: `adapters.${id}.files` }] : [])),
  ];
}

function mergeRecords<Value>(
  records: readonly Readonly<Record<string, Value>>[],
  both: (first: Value, second: Value) => Value,
): Record<string, Value> {
  const merged = new Map<string, Value>();
  for (const [key, value] of records.flatMap((record) => Object.entries(record))) {
    const first = merged.get(key);
    merged.set(key, first === undefined ? value : both(first, value));
  }
  return sortedRecord([...merged]);
}

function bothRanges(first: string, second: string): string {
  if (first === second || second === "*") return first;
  if (first === "*") return second;
  const alternatives = (range: string): string[] =>
    range.split("||").map((one) => one.trim().replace(/^(\S+) - (\S+)$/, ">=$1 <=$2"));
  return alternatives(first)
    .flatMap((a) => alternatives(second).map((b) => `${a} ${b}`))
    .join(" || ");
}

/** Where both bind one name, the first wins. */
function mergeAdapters(first: AdapterSettings, second: AdapterSettings): AdapterSettings {
  const tables = (["actions", "roles", "tiers"] as const).map((kind) => [
    kind,
    unlessEmpty({ ...second.bindings?.[kind], ...first.bindings?.[kind] }),
  ]);
  return defined({ files: first.files ?? second.files, bindings: unlessEmpty(defined(Object.fromEntries(tables))) });
}
