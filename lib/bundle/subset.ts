import { SkillociError } from "../errors.ts";
import type { BundleIndex, Components, Requirements } from "./model.ts";

/** The named skills and all that they require, directly or not. Each list is sorted. */
export function skillClosure(components: Components, names: readonly string[]): Required<Requirements> {
  const skills = new Set(names);
  const [mcpServers, tools] = [new Set<string>(), new Set<string>()];
  for (const skill of skills) {
    const requires = Object.hasOwn(components.requires, skill) ? components.requires[skill] : undefined;
    for (const name of requires?.skills ?? []) skills.add(name);
    for (const name of requires?.mcpServers ?? []) mcpServers.add(name);
    for (const name of requires?.tools ?? []) tools.add(name);
  }
  return { skills: [...skills].sort(), mcpServers: [...mcpServers].sort(), tools: [...tools].sort() };
}

/** Cuts skills, servers and programs to a closure. Hooks, commands and the router belong to the whole bundle and stay. */
export function selectSkills(bundle: BundleIndex, names: readonly string[] | undefined): BundleIndex {
  if (!names) return bundle;
  const { components } = bundle;
  const offered = components.skills.map((skill) => skill.name);
  const unknown = names.filter((name) => !offered.includes(name));
  if (unknown.length > 0) {
    throw new SkillociError("invalid-input", `${bundle.name} has no skill ${unknown.join(", ")}`, {
      details: offered,
      advice: (command) =>
        `Choose from those with ${command("pull", "REF --skill NAME")}, or take all with \`--skill '*'\`. For one that a newer version adds, update first.`,
    });
  }
  const closure = skillClosure(components, components.router ? [...names, components.router] : names);
  const pick = <Value>(record: Readonly<Record<string, Value>>, keys: readonly string[]): Record<string, Value> =>
    Object.fromEntries(Object.entries(record).filter(([key]) => keys.includes(key)));
  return {
    ...bundle,
    components: {
      ...components,
      skills: components.skills.filter((skill) => closure.skills.includes(skill.name)),
      mcpServers: pick(components.mcpServers, closure.mcpServers),
      tools: pick(components.tools, closure.tools),
    },
  };
}
