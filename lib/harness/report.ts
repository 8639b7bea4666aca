import { type BundleIndex, type Components, EXTRA_KINDS, type Instructions } from "../bundle/model.ts";
import { namedHooks } from "../bundle/parts.ts";
import type { HookRoute } from "../store/hooks.ts";
import type { AdapterNote } from "./adapter/format.ts";
import type { Installation, Placed } from "./place/placement.ts";
import type { Component, Profile, Tier } from "./profile.ts";
import { isWritten, supportOf } from "./tiers.ts";

export interface ComponentReport {
  readonly component: Component;
  readonly tier: Tier;
  /** The absolute folder or file. */
  readonly where?: string;
  readonly note?: string;
}

export interface HarnessReport {
  readonly harness: string;
  /** One for each component that the bundle has. */
  readonly components: ComponentReport[];
  /** What the user has to grant, unless they already have, before the harness loads it all. */
  readonly approvals: string[];
  readonly warnings: string[];
}

/** What became of one harness's adapter. */
export interface AdapterOutcome {
  readonly site: Installation;
  readonly placed: Placed[];
  readonly notes: AdapterNote[];
  readonly route?: HookRoute;
  readonly sharesRouter?: true;
}

/** The components that a bundle has for a harness, each with the names of its items. */
export function componentsOf({ components }: BundleIndex, { id }: Profile): Map<Component, Set<string>> {
  const {
    skills,
    commands,
    agents,
    router,
    hooks,
    mcpServers,
    adapters,
    extras = [],
    languageServers = [],
  } = components;
  const names = (items: readonly { name: string }[]): string[] => items.map(({ name }) => name);
  const all: [Component, string[]][] = [
    ["skills", names(skills)],
    ["commands", names(commands)],
    ["agents", names(agents)],
    ["router", names(skills).filter((name) => name === router)],
    ["instructions", instructionsFor(components, { id }).map(({ path }) => path)],
    ["bindings", Object.values(adapters[id]?.bindings ?? {}).flatMap(Object.keys)],
    ["hooks", names(namedHooks(hooks))],
    ["mcpServers", Object.keys(mcpServers)],
    ["files", [adapters[id]?.files ?? []].flat()],
    ...EXTRA_KINDS.map((kind): [Component, string[]] => [kind, names(extras.filter((extra) => extra.kind === kind))]),
    ["languageServers", names(languageServers)],
  ];
  return new Map(all.filter(([, items]) => items.length > 0).map(([component, items]) => [component, new Set(items)]));
}

export function instructionsFor({ instructions = [] }: Components, { id }: Pick<Profile, "id">): Instructions[] {
  return instructions.filter(({ harness = id }) => harness === id);
}

export function reportOf(
  outcome: AdapterOutcome,
  bundle: BundleIndex,
  alsoAtUserScope: readonly string[],
): HarnessReport {
  const { profile, scope } = outcome.site;
  const components = [...componentsOf(bundle, profile).keys()].map((component) => componentReport(component, outcome));
  const written = components.filter(isWritten).map(({ component }) => component);
  const approvals = (profile.approvals ?? [])
    .filter((approval) => (approval.scope ?? scope) === scope)
    .filter((approval) => approval.components.some((component) => written.includes(component)))
    // A plugin's servers are not the project's.
    .filter((approval) => !outcome.site.plugin || approval.components.some((one) => one !== "mcpServers"))
    .map(({ fix }) => fix);
  const warnings = [
    ...outcome.notes.map(({ text }) => text),
    ...outcome.placed.flatMap(({ warning }) => warning ?? []),
  ];
  // Installed at both scopes, a hook or plugin still runs once. A file is loaded twice.
  const isFile = outcome.sharesRouter || profile.router?.channel === "rules" || profile.router?.channel === "block";
  if (isFile && written.includes("router") && scope === "project" && alsoAtUserScope.includes(profile.id)) {
    warnings.push("the router is also installed at user scope, so the model may get it twice: remove one of the two");
  }
  if (written.includes("instructions") && scope === "project" && alsoAtUserScope.includes(profile.id)) {
    warnings.push("the instructions are also installed at user scope, so the model may get them twice");
  }
  return { harness: profile.id, components, approvals, warnings: [...new Set(warnings)] };
}

function componentReport(component: Component, { site, placed, notes, sharesRouter }: AdapterOutcome): ComponentReport {
  const support = supportOf(site.profile, component, site.scope);
  const where = placed.find((part) => part.component === component)?.where;
  if (component === "router" && sharesRouter) {
    return { component, tier: "declared", where, note: "by a marked block that another harness needs" };
  }
  if (!isWritten(support)) return { component, ...support };
  const skipped = notes.filter((note) => note.component === component && note.skipped).map(({ item }) => item);
  if (where && skipped.length > 0) return { component, tier: "declared", where, note: `without ${skipped.join(", ")}` };
  if (where) return { component, ...support, where };
  const explained = notes.some((note) => note.component === component) ? "see the warnings" : undefined;
  const note = explained ?? site.profile.unsupported?.[component] ?? "the bundle's adapter has nothing for it";
  return { component, tier: "unsupported", note };
}
