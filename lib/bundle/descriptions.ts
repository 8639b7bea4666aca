import { buffer } from "node:stream/consumers";
import { asText } from "../support/values.ts";
import type { Content } from "./content.ts";
import { parseFrontmatter } from "./frontmatter.ts";
import { LIMITS } from "./limits.ts";
import type { Bundle, BundleIndex } from "./model.ts";
import { pathInSkill } from "./paths.ts";

/** What each skill, command and subagent says of itself in its frontmatter, by `KIND:NAME`. */
export type Descriptions = Readonly<Record<string, string>>;

/** The most that the Agent Skills specification allows a skill. */
const MAX_CHARACTERS = 1024;

/** For the signed config, so that a reader needs no layer to show them. */
export function descriptionsOf(bundle: Bundle): Descriptions {
  return byPart(bundle, (path) => descriptionIn(bundle.read(path), path));
}

/** Older artifacts, and other tools', have their descriptions only in the files. */
export async function readDescriptions(
  index: BundleIndex & { readonly descriptions?: Descriptions },
  content: Content,
): Promise<Descriptions> {
  if (index.descriptions) return index.descriptions;
  const found = new Map<string, string | undefined>(describedFiles(index).map(([, path]) => [path, undefined]));
  if (found.size === 0) return {};
  await content(async ({ path, size }, data) => {
    if (!found.has(path) || size > LIMITS.textBytes) return;
    found.set(path, descriptionIn(Buffer.isBuffer(data) ? data : await buffer(data), path));
  });
  return byPart(index, (path) => found.get(path));
}

/** Never cuts a character in two. */
export function shortDescription(text: string | undefined): string | undefined {
  return text?.slice(0, MAX_CHARACTERS).replace(/\p{Cs}/gu, "");
}

function byPart(index: BundleIndex, describe: (path: string) => string | undefined): Descriptions {
  return Object.fromEntries(
    describedFiles(index).flatMap(([id, path]) => {
      const description = describe(path);
      return description ? [[id, description]] : [];
    }),
  );
}

function describedFiles({ components: { skills, commands, agents } }: BundleIndex): (readonly [string, string])[] {
  return [
    ...skills.map((skill) => [`skill:${skill.name}`, pathInSkill(skill, "SKILL.md")] as const),
    ...commands.map(({ name, path }) => [`command:${name}`, path] as const),
    ...agents.map(({ name, path }) => [`agent:${name}`, path] as const),
  ];
}

function descriptionIn(bytes: Buffer, path: string): string | undefined {
  try {
    return shortDescription(asText(parseFrontmatter(bytes, path).data.description));
  } catch {
    // Faulty frontmatter is for `lint` to report.
    return undefined;
  }
}
