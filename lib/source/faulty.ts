import { posix } from "node:path";
import { LIMITS } from "../bundle/limits.ts";
import type { BundleIndex, Components } from "../bundle/model.ts";
import { namedHooks, partsOf, selectParts } from "../bundle/parts.ts";
import { filesUnder, findFile, pathInSkill } from "../bundle/paths.ts";
import { isWithin } from "../support/files.ts";
import { defined, unlessEmpty } from "../support/values.ts";
import { type Finding, finding } from "./findings.ts";
import { lintSource } from "./lint.ts";
import { FOR_PEOPLE } from "./reach.ts";
import type { Source } from "./read.ts";
import { placed } from "./report.ts";

/** The secrets are public already, and harm nobody who installs them. A description is made of the first line. */
const AUTHORS_CONCERN = ["private-key", "literal-token", "token-in-file", "no-description"];
/** These are about one entry of a file, and the reader has passed over that entry. */
const ABOUT_AN_ENTRY = ["unreadable", "duplicate-name", "missing-file"];

export function isFault({ rule, severity }: Finding): boolean {
  return severity === "error" && !AUTHORS_CONCERN.includes(rule);
}

/**
 * Someone else's source without what cannot work: each file or part that has an error, and the parts that need it.
 * A required guard stays, so that the caller can refuse it. The findings are all of lint's, each with its part.
 */
export function withoutFaults(source: Source): Source {
  const { bundle } = source;
  const { findings } = lintSource(source);
  const errors = findings.filter(isFault);
  if (errors.length === 0) return { ...source, findings };

  const declaring = declaringFiles(bundle.components);
  const direct = errors.map((found) => defined({ ...found, part: found.part ?? declaring.get(found.file) }));
  const lostFiles = direct.filter(
    ({ part, rule, file }) => !part && !(ABOUT_AN_ENTRY.includes(rule) && findFile(bundle.files, file)),
  );
  const faults = withDependents(bundle, [...direct, ...lostFiles.flatMap((lost) => usersOf(lost, source))]);
  const guards = namedHooks(bundle.components.hooks).flatMap(({ name, required }) => (required ? `hook:${name}` : []));
  const going = faults.filter(({ part = "" }) => !guards.includes(part));
  const { router, ...left } = selectParts(bundle, { exclude: going.flatMap(({ part }) => part ?? []) }).components;
  const lost = new Set(lostFiles.map(({ file }) => file));
  const lines = going.map((found) => (found.part ? `${found.part}: ${placed(found)}` : placed(found)));
  const components = defined({
    ...left,
    router: left.skills.some(({ name }) => name === router) ? router : undefined,
    extras: unlessEmpty(left.extras?.filter(({ path }) => !lost.has(path)) ?? []),
    instructions: unlessEmpty(left.instructions?.filter(({ path }) => !lost.has(path)) ?? []),
    omitted: unlessEmpty([...new Set([...lines, ...(left.omitted ?? [])])]),
  });
  return {
    ...source,
    bundle: { ...bundle, components, files: bundle.files.filter(({ path }) => !lost.has(path)) },
    findings: [...faults, ...findings.filter((found) => !isFault(found))],
  };
}

function declaringFiles({ skills, commands, agents }: Components): Map<string, string> {
  return new Map([
    ...skills.map((skill) => [pathInSkill(skill, "SKILL.md"), `skill:${skill.name}`] as const),
    ...commands.map(({ path, name }) => [path, `command:${name}`] as const),
    ...agents.map(({ path, name }) => [path, `agent:${name}`] as const),
  ]);
}

/** The skill around a lost file, if it names that file, and each hook or server that does so itself or in its script. */
function usersOf(lost: Finding, { bundle, mentions, peek }: Source): Finding[] {
  if (declaresPart(lost.file)) return [];
  const name = posix.basename(lost.file);
  const namesIt = (place: string): boolean =>
    [findFile(bundle.files, place) ?? [], filesUnder(bundle.files, place)]
      .flat()
      .some(({ path, size }) => size <= LIMITS.textBytes && !FOR_PEOPLE.test(path) && peek(path).includes(name));
  const skill = bundle.components.skills
    .filter(({ path }) => isWithin(path, lost.file))
    .sort((a, b) => b.path.length - a.path.length)[0];
  const parts = [
    ...(skill && namesIt(skill.path === "." ? "SKILL.md" : skill.path) ? [`skill:${skill.name}`] : []),
    ...mentions.flatMap(({ path, part }) =>
      isWithin(lost.file, path) || (findFile(bundle.files, path) && namesIt(path)) ? part : [],
    ),
  ];
  return [...new Set(parts)].map((part) => ({ ...lost, part }));
}

function declaresPart(file: string): boolean {
  return /(^|\/)skill\.md$/i.test(file);
}

/** Adds the skills whose `requires` names a part that is not there, or that has a fault. */
function withDependents(bundle: BundleIndex, faults: readonly Finding[]): readonly Finding[] {
  const sound = new Set(partsOf(bundle).map(({ id }) => id));
  for (const { part = "" } of faults) sound.delete(part);
  const more = Object.entries(bundle.components.requires).flatMap(([name, { skills = [], mcpServers = [] }]) => {
    const needed = [...skills.map((one) => `skill:${one}`), ...mcpServers.map((one) => `server:${one}`)];
    const lacking = sound.has(`skill:${name}`) && needed.find((id) => !sound.has(id));
    return lacking
      ? { ...finding("missing-file", "skilloci.yaml", `it requires ${lacking}`), part: `skill:${name}` }
      : [];
  });
  return more.length > 0 ? withDependents(bundle, [...faults, ...more]) : faults;
}
