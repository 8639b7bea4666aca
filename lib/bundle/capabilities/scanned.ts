import { posix } from "node:path";
import * as v from "valibot";
import { effectOfSkillFile, type TextKind } from "../active.ts";
import type { BundleIndex, Prompt, Skill } from "../model.ts";
import { filesUnder } from "../paths.ts";

const texts = v.array(v.string());
const textSchema = v.object({
  /** The frontmatter fields that start code, grant or limit. */
  header: v.optional(v.record(v.string(), v.unknown())),
  shell: v.optional(texts),
  /** The files outside its own folder that it names. */
  names: v.optional(texts),
  /** Its header may hold such fields, and cannot be parsed. */
  unreadable: v.optional(v.literal(true)),
});

export const scanSchema = v.object({
  /** A text that declares nothing is left out. */
  texts: v.array(v.tuple([v.string(), textSchema])),
  /** By hook: the files that its command names, and those that they name in turn. */
  hookFiles: v.array(v.tuple([v.string(), texts])),
  /** By hook or server, as a part: the variables that look like secrets, and that its command or its files name. */
  secrets: v.array(v.tuple([v.string(), texts])),
  /** The positions of the hooks that are required by their own file alone. Earlier releases did not sign `failClosed`. */
  failClosed: v.optional(v.array(v.number())),
});

/** What a bundle's files say, whichever parts are chosen. */
export type Scan = v.InferOutput<typeof scanSchema>;
export type TextScan = v.InferOutput<typeof textSchema>;

/** A file that some harness loads as a skill, command or subagent. */
export interface LoadedText {
  readonly path: string;
  readonly kind: TextKind;
  readonly owner: Prompt;
  readonly part: string;
  /** For a further `SKILL.md` inside a skill's folder, its path there. */
  readonly nested?: string;
}

export function withFailClosed(bundle: BundleIndex, { failClosed }: Scan): BundleIndex {
  if (!failClosed) return bundle;
  const hooks = bundle.components.hooks.map((hook, at) =>
    failClosed.includes(at) ? { ...hook, required: true as const } : hook,
  );
  return { ...bundle, components: { ...bundle.components, hooks } };
}

export function textsOf({ components: { skills, commands, agents }, files }: BundleIndex): LoadedText[] {
  const ofSkill = (owner: Skill, folder: string): LoadedText[] =>
    filesUnder(files, folder).flatMap(({ path }) => {
      if (!/(^|\/)SKILL\.md$/i.test(path)) return [];
      const inside = folder === "." ? path : path.slice(folder.length + 1);
      const nested = inside === "SKILL.md" ? undefined : inside;
      return effectOfSkillFile(inside) ? [] : [{ path, kind: "skills", owner, part: `skill:${owner.name}`, nested }];
    });
  return [
    ...skills.flatMap((skill) => foldersOfSkill(skill).flatMap((folder) => ofSkill(skill, folder))),
    ...commands.map((owner) => ({ path: owner.path, kind: "commands", owner, part: `command:${owner.name}` }) as const),
    ...agents.map((owner) => ({ path: owner.path, kind: "agents", owner, part: `agent:${owner.name}` }) as const),
  ];
}

/** Its own, and those of its copies for other harnesses. */
export function foldersOfSkill({ path, variants = [], origin = "." }: Skill): string[] {
  return [path, ...variants.map((folder) => posix.join(origin, folder))];
}
