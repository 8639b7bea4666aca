import { SkillociError } from "../errors.ts";
import { defined, unlessEmpty } from "../support/values.ts";
import type { BundleIndex, Components, Hook, Sourced } from "./model.ts";
import { selectSkills } from "./subset.ts";

const PART_KINDS = ["skill", "command", "agent", "hook", "server", "rule", "instructions"] as const;
export type PartKind = (typeof PART_KINDS)[number];
export const PART_PATTERN = new RegExp(`^(${PART_KINDS.join("|")}):\\S.*$`);

/** One thing of a bundle that can be chosen or left out. */
export interface Part extends Sourced {
  /** `KIND:NAME`. */
  readonly id: string;
  readonly kind: PartKind;
  readonly name: string;
}

/** What a publisher, a team or one person chose of a bundle. */
export interface Selection {
  /** Skills, with all that they require. Other kinds of part stay, but for servers that none of them requires. */
  readonly skills?: readonly string[];
  /** Parts. Everything else goes. */
  readonly only?: readonly string[];
  /** Parts. One that the bundle does not have is passed over, since upstream may have deleted it. */
  readonly exclude?: readonly string[];
}

export function partsOf({ components }: Pick<BundleIndex, "components">): Part[] {
  const { skills, commands, agents, hooks, mcpServers, extras = [], instructions = [] } = components;
  const of = (kind: PartKind, items: readonly (Sourced & { readonly name: string })[]): Part[] =>
    items.map(({ name, origin }) => ({ id: `${kind}:${name}`, kind, name, ...(origin && { origin }) }));
  return [
    ...of("skill", skills),
    ...of("command", commands),
    ...of("agent", agents),
    ...of("hook", namedHooks(hooks)),
    ...of(
      "server",
      Object.entries(mcpServers).map(([name, { origin }]) => ({ name, origin })),
    ),
    ...of(
      "rule",
      extras.filter(({ kind }) => kind === "rules"),
    ),
    ...of(
      "instructions",
      instructions.map(({ path, origin }) => ({ name: path, origin })),
    ),
  ];
}

/** A hook without a name gets its script's, so that a hook added upstream does not take over an exclusion. */
export function namedHooks(hooks: readonly Hook[]): (Hook & { readonly name: string })[] {
  const taken = new Set(hooks.flatMap(({ name }) => name ?? []));
  return hooks.map((hook) => {
    if (hook.name) return { ...hook, name: hook.name };
    const base = scriptName(hook) ?? hook.on;
    let name = taken.has(base) && base !== hook.on ? `${base}-${hook.on}` : base;
    for (let count = 2; taken.has(name); count++) name = `${base}-${count}`;
    taken.add(name);
    return { ...hook, name };
  });
}

function scriptName({ run, shell }: Hook): string | undefined {
  const line = run?.join(" ") ?? shell ?? "";
  return /([A-Za-z0-9][\w-]{0,39})\.(?:sh|bash|zsh|ps1|py|rb|pl|[cm]?[jt]s)(?![\w.])/.exec(line)?.[1];
}

/** The one selector. Hooks keep the names that they have in the whole bundle. */
export function selectParts(bundle: BundleIndex, { skills, only, exclude = [] }: Selection): BundleIndex {
  const chosen = selectSkills(bundle, skills);
  if (!only && exclude.length === 0) return chosen;
  const stays = (id: string): boolean => (!only || only.includes(id)) && !exclude.includes(id);
  const keep = <Item extends { readonly name: string }>(kind: PartKind, items: readonly Item[]): Item[] =>
    items.filter(({ name }) => stays(`${kind}:${name}`));
  const { router, extras = [], instructions = [], ...all } = chosen.components;
  const components: Components = {
    ...all,
    skills: keep("skill", all.skills),
    commands: keep("command", all.commands),
    agents: keep("agent", all.agents),
    hooks: keep("hook", namedHooks(all.hooks)),
    mcpServers: Object.fromEntries(Object.entries(all.mcpServers).filter(([name]) => stays(`server:${name}`))),
    ...defined({
      extras: unlessEmpty(extras.filter(({ kind, name }) => kind !== "rules" || stays(`rule:${name}`))),
      instructions: unlessEmpty(instructions.filter(({ path }) => stays(`instructions:${path}`))),
    }),
    ...(router && stays(`skill:${router}`) && { router }),
  };
  return { ...chosen, components };
}

/** The positions, among a bundle's hooks, of those that are excluded. */
export function excludedHooks({ components }: BundleIndex, exclude: readonly string[]): number[] {
  return namedHooks(components.hooks).flatMap(({ name }, index) => (exclude.includes(`hook:${name}`) ? [index] : []));
}

/** The parts that one person may switch off: all but the required hooks. */
export function switchableOff(bundle: BundleIndex): string[] {
  const required = namedHooks(bundle.components.hooks).flatMap(({ name, required }) =>
    required ? [`hook:${name}`] : [],
  );
  return partsOf(bundle).flatMap(({ id }) => (required.includes(id) ? [] : [id]));
}

/** Throws for a part that the bundle does not have. It is for names that the user has just typed. */
export function requireParts(bundle: BundleIndex, ids: readonly string[]): void {
  const offered = partsOf(bundle).map(({ id }) => id);
  const unknown = ids.filter((id) => !offered.includes(id) && !whyOmitted(bundle, id));
  if (unknown.length > 0) throw unknownParts(bundle.name, unknown, offered);
}

/** The line that says why a part of the source is not in the bundle. */
export function whyOmitted({ components }: BundleIndex, id: string): string | undefined {
  return components.omitted?.find((line) => line.startsWith(`${id}: `));
}

export function unknownParts(holder: string, unknown: readonly string[], offered: readonly string[]): SkillociError {
  const near = offered.filter((id) => unknown.some((typed) => id.endsWith(`:${typed.replace(/^\w+:/, "")}`)));
  return new SkillociError("invalid-input", `${holder} has no part ${unknown.join(", ")}`, {
    details: near.length > 0 ? near : offered,
    hint: `Name one of those. A part is KIND:NAME, where KIND is ${PART_KINDS.join(", ")}.`,
  });
}
