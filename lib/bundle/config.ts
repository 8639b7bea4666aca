import canonicalize from "canonicalize";
import * as v from "valibot";
import { SkillociError } from "../errors.ts";
import { sha256 } from "../support/digest.ts";
import { parseJson, validate } from "../support/validate.ts";
import { configSchema, FORMAT_VERSION } from "./config-schema.ts";
import { isAttached } from "./hook-dialects/attached.ts";
import { LIMITS } from "./limits.ts";
import type { BundleIndex, FileEntry } from "./model.ts";
import { collisions, findFile, pathInSkill, pathProblem } from "./paths.ts";

/** The signed description of a bundle. */
export interface BundleConfig extends BundleIndex {
  /** The inventory of the adapter layer: one folder for each harness. */
  readonly adapters: readonly FileEntry[];
}

export interface DecodedConfig {
  readonly config: BundleConfig;
  /** Names the code that hooks and servers run. */
  codeId(): string;
}

/** In the image shape, ours is one field of a standard image configuration. */
export const IMAGE_CONFIG_FIELD = "skilloci";

const KNOWN_FEATURES: readonly string[] = ["origins", "hook-dialects", "settings"];

const ORIGIN = {
  what: "The bundle's config",
  code: "bad-artifact",
  hint: "Ask the publisher to push it again.",
} as const;
const headerSchema = v.looseObject({
  formatVersion: v.pipe(v.number(), v.integer(), v.minValue(1)),
  requiredFeatures: v.optional(v.array(v.string())),
});

export function configDocument(config: BundleConfig): object {
  // A client that knows no origins would give every part the wrong plugin root.
  const features = config.origins ? ["origins"] : [];
  // One that knows no dialects would run such a guard, and miss its denial. It would take a monitor for an event.
  if (config.components.hooks.some((hook) => (hook.dialect && hook.required) || isAttached(hook)))
    features.push("hook-dialects");
  // One that knows no settings would pass the placeholder on as the token.
  if (config.components.settings) features.push("settings");
  return { formatVersion: FORMAT_VERSION, ...(features.length > 0 && { requiredFeatures: features }), ...config };
}

export function decodeConfig(bytes: Uint8Array, insideImageConfig: boolean): DecodedConfig {
  const outer = parseJson(v.looseObject({}), bytes, ORIGIN);
  const document = validate(headerSchema, insideImageConfig ? outer[IMAGE_CONFIG_FIELD] : outer, ORIGIN);
  if (document.formatVersion > FORMAT_VERSION) throw needsNewerClient(`format version ${document.formatVersion}`);
  const unknown = document.requiredFeatures?.filter((feature) => !KNOWN_FEATURES.includes(feature)) ?? [];
  if (unknown.length > 0) throw needsNewerClient(`the feature ${unknown.join(", ")}`);
  const { formatVersion: _, requiredFeatures: __, ...config } = validate(configSchema, document, ORIGIN);
  checkConfig(config);
  // From the document as signed, so that a client that knows more fields finds the same id.
  return { config, codeId: () => codeIdOf(document) };
}

/** Leaves out the version and the adapters: the id changes only with what can run. */
export function codeIdOf({
  name,
  components,
  pins,
  files,
}: { readonly [field: string]: unknown } | BundleIndex): string {
  return sha256(canonicalJson({ name, components, pins, files }));
}

export function canonicalJson(value: object): string {
  return canonicalize(value) ?? "";
}

export function needsNewerClient(what: string): SkillociError {
  return new SkillociError("unsupported-format", `The bundle uses ${what}, which this skilloci does not know`, {
    hint: "Upgrade skilloci.",
  });
}

export function checkConfig(config: BundleConfig): void {
  checkLimits(config);
  const details = [
    ...inventoryProblems(config.files),
    ...inventoryProblems(config.adapters),
    ...componentProblems(config),
    ...originProblems(config),
  ];
  if (details.length > 0)
    throw new SkillociError("bad-artifact", "The bundle cannot be installed safely", { ...ORIGIN, details });
}

function checkLimits({ components, files, adapters }: BundleConfig): void {
  const sizes = [...files, ...adapters].map((file) => file.size);
  const measures = [
    ["skills", components.skills.length, LIMITS.skills],
    ["files", Math.max(files.length, adapters.length), LIMITS.files],
    ["bytes in one file", sizes.reduce((a, b) => Math.max(a, b), 0), LIMITS.fileBytes],
    ["bytes in all", sizes.reduce((a, b) => a + b, 0), LIMITS.totalBytes],
  ] as const;
  for (const [what, amount, limit] of measures) {
    if (amount <= limit) continue;
    throw new SkillociError("limit-exceeded", `The bundle has ${amount} ${what}; the limit is ${limit}`, {
      hint: "The publisher has to split it into smaller bundles.",
    });
  }
}

function inventoryProblems(files: readonly FileEntry[]): string[] {
  const problems = collisions(files.map((file) => file.path)).map(([a, b]) => `${a} and ${b} collide`);
  for (const [position, { path }] of files.entries()) {
    const problem = pathProblem(path) ?? (path < (files[position - 1]?.path ?? "") ? "is out of order" : undefined);
    if (problem) problems.push(`${path} ${problem}`);
  }
  return problems;
}

function componentProblems({ components, files }: BundleConfig): string[] {
  const { skills, commands, agents, extras = [], instructions = [], router } = components;
  const needed = [
    ...skills.map((skill) => pathInSkill(skill, "SKILL.md")),
    ...[...commands, ...agents, ...extras, ...instructions].map(({ path }) => path),
  ];
  const names = [
    ...skills.map(({ name }) => `skill/${name}`),
    ...commands.map(({ name }) => `command/${name}.md`),
    ...agents.map(({ name }) => `subagent/${name}.md`),
    ...extras.map(({ kind, name }) => `${kind}/${name}`),
  ];
  return [
    ...needed.filter((path) => !findFile(files, path)).map((path) => `${path} is not in the inventory`),
    ...names.filter(pathProblem).map((name) => `${name} ${pathProblem(name)}`),
    ...collisions(names).map(([a, b]) => `${a} and ${b} collide`),
    ...(router && !skills.some(({ name }) => name === router) ? [`the router ${router} is not a skill`] : []),
  ];
}

function originProblems({ components, origins = {} }: BundleConfig): string[] {
  const { skills, commands, agents, hooks, mcpServers, extras = [], languageServers = [] } = components;
  const parts = [skills, commands, agents, hooks, Object.values(mcpServers), extras, languageServers].flat();
  const named = parts.flatMap(({ origin }) => origin ?? []);
  return [
    ...Object.keys(origins).flatMap((root) => (pathProblem(root) ? [`the origin ${root} ${pathProblem(root)}`] : [])),
    ...named.filter((root) => !Object.hasOwn(origins, root)).map((root) => `the origin ${root} is not described`),
  ];
}
