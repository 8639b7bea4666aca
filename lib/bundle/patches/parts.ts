import { posix } from "node:path";
import type { BundleIndex } from "../model.ts";

/** A part that a patch may change. */
export interface PatchablePart {
  /** `KIND:NAME`. */
  readonly id: string;
  /** The folder of the inventory that a patch's paths start from. */
  readonly folder: string;
  /** The Markdown file with its frontmatter, inside that folder. */
  readonly main: string;
  /** A skill has the whole folder. Any other part has only its main file. */
  readonly isSkill: boolean;
  /** The folders with the author's copies for some harnesses. */
  readonly variants: readonly string[];
}

export function patchableParts({ components: { skills, commands, agents } }: BundleIndex): PatchablePart[] {
  const single = (id: string, path: string): PatchablePart => ({
    ...{ id, folder: posix.dirname(path), main: posix.basename(path) },
    ...{ isSkill: false, variants: [] },
  });
  return [
    ...commands.map(({ name, path }) => single(`command:${name}`, path)),
    ...agents.map(({ name, path }) => single(`agent:${name}`, path)),
    ...skills.map(({ name, path, origin = ".", variants = [] }) => ({
      ...{ id: `skill:${name}`, folder: path, main: "SKILL.md", isSkill: true },
      variants: variants.map((folder) => posix.join(origin, folder)),
    })),
  ];
}

/** The part that a path of the inventory belongs to, and the path inside it. The innermost skill has it. */
export function partAt(
  parts: readonly PatchablePart[],
  path: string,
): { part: PatchablePart; name: string } | undefined {
  const found = parts.flatMap((part) =>
    [part.folder, ...part.variants].flatMap((folder) => {
      const name = folder === "." ? path : path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : undefined;
      return name && (part.isSkill || name === part.main) ? [{ part, name }] : [];
    }),
  );
  return found.sort((a, b) => a.name.length - b.name.length)[0];
}
