import { posix } from "node:path";
import { LIMITS } from "../../bundle/limits.ts";
import type { Bundle, BundleIndex, Components } from "../../bundle/model.ts";
import { type Selection, selectParts } from "../../bundle/parts.ts";
import { unlessEmpty } from "../../support/values.ts";
import type { Finding } from "../findings.ts";
import { enclosing } from "../tree.ts";

const ABOUT_THE_PLUGIN = /\.(md|mdx|txt|json|ya?ml|html)$/i;

/** The findings that bear on the chosen parts. */
export function concerning(findings: readonly Finding[], whole: BundleIndex, selection: Selection): Finding[] {
  const { components } = selectParts(whole, selection);
  const [kept, all] = [new Set(pathsOf(components)), new Set(pathsOf(whole.components))];
  const isNarrowed = (selection.skills ?? selection.only) !== undefined;
  const runsCode = components.hooks.length + Object.keys(components.mcpServers).length > 0;
  return findings.filter(({ file, rule, part: id }) => {
    if (id && (selection.exclude?.includes(id) || selection.only?.includes(id) === false)) return false;
    const part = enclosing(all, file);
    if (part !== undefined) return kept.has(part);
    // A skill that could not be read, or fetched, is none of those that were named.
    const isOtherSkill = /(^|\/)(skill\.md$|skills\/)/i.test(file);
    return !isNarrowed || !(isOtherSkill || (!runsCode && (selection.only || rule === "missing-file")));
  });
}

/** A source cut to the chosen parts. The files of a part that is left out go too, unless what stays uses them. */
export function cutTo(bundle: Bundle, selection: Selection): Bundle {
  const { components: chosen } = selectParts(bundle, selection);
  // Rules aside, these are no parts, so `only` cannot name them.
  const components = selection.only
    ? {
        ...chosen,
        extras: unlessEmpty(chosen.extras?.filter(({ kind }) => kind === "rules") ?? []),
        languageServers: undefined,
        omitted: undefined,
        adapters: {},
      }
    : chosen;
  const [kept, all] = [new Set(pathsOf(components)), new Set(pathsOf(bundle.components))];
  if (kept.size === all.size) return { ...bundle, components };

  const programs = [...components.hooks, ...Object.values(components.mcpServers)];
  const texts = (wanted: (path: string) => boolean): Buffer[] =>
    bundle.files
      .filter(({ path, size }) => size <= LIMITS.textBytes && wanted(path))
      .map(({ path }) => bundle.read(path));
  const ofParts = texts((path) => kept.has(enclosing(all, path) ?? ""));
  const isScript = (path: string): boolean =>
    !enclosing(all, path) && !ABOUT_THE_PLUGIN.test(path) && !path.startsWith("test");
  const ofPrograms = programs.length > 0 ? [Buffer.from(JSON.stringify(programs)), ...texts(isScript)] : [];
  const isUsed = (path: string): boolean =>
    ofPrograms.some((text) => text.includes(path)) ||
    [`ROOT}/${path}`, `ROOT/${path}`, `../${path}`, `../${posix.basename(path)}/`].some((way) =>
      ofParts.some((text) => text.includes(way)),
    );
  // A skill that is the whole source holds the licence too.
  const dropped = new Set([...all].filter((path) => path !== "." && !kept.has(path) && !isUsed(path)));
  return { ...bundle, components, files: bundle.files.filter(({ path }) => !dropped.has(enclosing(all, path) ?? "")) };
}

function pathsOf({ skills, commands, agents, extras = [], adapters }: Components): string[] {
  return [
    ...[...skills, ...commands, ...agents, ...extras].map(({ path }) => path),
    ...skills.flatMap(({ variants = [], origin = "." }) => variants.map((path) => posix.join(origin, path))),
    ...Object.values(adapters).flatMap(({ files }) => files ?? []),
  ];
}
