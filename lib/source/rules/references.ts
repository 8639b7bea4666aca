import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import type { Setting } from "../../bundle/model.ts";
import type { PluginNames } from "../../bundle/plugin-names.ts";
import { codeBlockAt, type FileLocation, holds, type PathReference, referencesIn } from "../../bundle/references.ts";
import { NAMED_SETTING } from "../../bundle/settings.ts";
import type { TextMatch } from "./commands.ts";

interface ReferenceContext extends FileLocation {
  /** The source folder. */
  readonly root: string;
  /** A command, a subagent or a SKILL.md, as against a page that supports one. */
  readonly isMain: boolean;
  readonly settings?: readonly Setting[];
}

/** A quick filter: `brokenReference` finds nothing in a text without one of these. */
export const REFERENCE_WORDS = ["../", "](", "PLUGIN_ROOT", "extensionPath", "user_config.", "{settings."];

const LINK = /\]\(([\w][\w./-]*\.\w+|\.\/[\w./-]*\.\w+)(?:#[^)\s]*)?\)/g;
const CODE = /^[ \t]*(`{3,}|~{3,})[\s\S]*?^[ \t]*\1|`[^`\n]+`/gm;

/** The first reference in a text that will lead nowhere once the bundle is installed. */
export function brokenReference(text: string, around: ReferenceContext): TextMatch | undefined {
  const { file, files, skill, isMain } = around;
  const dead = referencesIn(text, around).find((reference) => !reference.exists && counts(reference, text, around));
  if (dead) {
    const what = dead.kind === "root" ? `${dead.target}, below the plugin root,` : text.slice(dead.start, dead.end);
    const why = dead.target.startsWith("..") ? "is outside the plugin" : "is not in the bundle";
    return { index: dead.start, message: `${what} ${why}` };
  }
  if (!isMain) return undefined;
  for (const { 0: written, 1: name, index } of text.matchAll(NAMED_SETTING)) {
    const setting = around.settings?.find((one) => one.name === name);
    if (setting?.secret) return { index, message: `${written} is a secret, which no text gets` };
    // `${settings.theme}` may be a sample of JavaScript.
    if (!setting && (around.settings || written.includes("user_config")))
      return { index, message: `${written} is not a declared setting` };
  }
  const prose = text.replace(CODE, (found) => " ".repeat(found.length));
  const link = [...(skill === undefined ? [] : prose.matchAll(LINK))].find(
    ([, path = ""]) => !holds(files, posix.join(file, "..", path)),
  );
  return link && { index: link.index, message: `links to ${link[1]}, which is not in the bundle` };
}

/** The first `plugin:name` of this very plugin that names none of its parts. */
export function unknownName(text: string, names: PluginNames): TextMatch | undefined {
  // The same form serves as a marker or a label, so it counts only where it is quoted or called.
  const isCall = (start: number): boolean =>
    /([`"'/]|\b(use|invoke|run|skill|agent) )$/i.test(text.slice(Math.max(0, start - 8), start));
  const unknown = names.mentionsIn(text).find(({ parts, start }) => parts.length === 0 && isCall(start));
  return unknown && { index: unknown.start, message: `${text.slice(unknown.start, unknown.end)} is not in the bundle` };
}

/** Samples are full of paths in the user's project, so one of those counts only if it names something in the source. */
function counts(
  { kind, start, target }: PathReference,
  text: string,
  { root, isMain, skill }: ReferenceContext,
): boolean {
  if (existsSync(join(root, target))) return true;
  return isMain && (kind === "root" || (skill !== undefined && codeBlockAt(text, start) === undefined));
}
