import { posix } from "node:path";
import type { Skill } from "../../bundle/model.ts";
import { findFile, pathInSkill } from "../../bundle/paths.ts";
import { fileLocationOf, holds, isScriptFile, type PathReference, referencesIn } from "../../bundle/references.ts";
import { isBuiltInCommand } from "../profiles/built-in-commands.ts";
import type { Anchor } from "./anchor.ts";
import type { Edit, TextFile } from "./rewrite.ts";

/** Where an install keeps what a text may name. */
export interface Places {
  /** The plugin root of an origin, or of the bundle itself. Asking for it has that tree installed. */
  root(origin: string | undefined): Anchor;
  /** The installed folder of a skill, unless `written` leads there already. */
  skill(name: string, written: string): Anchor | undefined;
  /** The plugin's writable folder, where a text can name it. */
  readonly data?: Anchor;
  /** The skills whose scripts work only inside the plugin's tree. */
  readonly rooted: readonly string[];
  /** The text is loaded from the plugin, where its paths hold as they are. */
  readonly isInPlugin?: boolean;
  /** The path of that plugin is one word to a shell only in quotes, which its author had no need of. */
  readonly needsQuotes?: boolean;
}

export const SKILL_VARIABLE = "${CLAUDE_SKILL_DIR}";
const DATA_VARIABLE = /\$\{(?:[A-Z]+_)?PLUGIN_DATA\}/g;
const FOLDER_VARIABLE = /\$\{CLAUDE_(?:PLUGIN_ROOT|SKILL_DIR)\}/g;
const FIXED_PATH = /(?<![\w./~}-])((?:~\/|\$HOME\/|\.\/)?\.[a-z]+\/skills\/([\w.-]+))\/([\w.@+/-]*\w)/g;
const OWN_FILE = /(?:(?:\$\{CLAUDE_SKILL_DIR\}|\{baseDir\}|<skill[\w -]*>)\/|(?<![\w./}>-])(?:\.\/)?)(\w[\w./-]*\w)/g;

/**
 * The edits that make a text's paths valid where it is installed. Where two edits start together, the first listed
 * counts.
 */
export function placeEdits(text: string, subject: TextFile, places: Places): Edit[] {
  const { bundle, path, part } = subject;
  const skill = part && part.path !== path ? part : undefined;
  // Claude Code fills variables only there. Elsewhere one may be a sample for authors of plugins.
  const isMain = part !== undefined && (!skill || path === pathInSkill(skill, "SKILL.md"));
  // Hooks and servers get their data folder from the launcher, so a text has to name that one.
  const data = isMain ? variable(text, DATA_VARIABLE, () => places.data) : [];
  if (places.isInPlugin) return [...data, ...(isMain && places.needsQuotes ? ownVariables(text) : [])];
  const where = fileLocationOf(bundle, path, part);
  const root = (): Anchor => places.root(where.origin);

  const references = referencesIn(text, where).flatMap((reference): Edit[] => {
    const { kind, start, end, target, exists } = reference;
    if (kind === "root") {
      const isFilled = isMain && /^\$\{[A-Z]+_PLUGIN_ROOT/.test(text.slice(start, end));
      return isFilled || (exists && target !== ".") ? [{ start, end, anchor: root(), text: "" }] : [];
    }
    if (!exists || !part || (skill && leadsToSibling(text, reference, subject))) return [];
    return [{ start, end, anchor: root(), text: `/${target}${text[end - 1] === "/" ? "/" : ""}` }];
  });
  const scripts = [...(skill && places.rooted.includes(skill.name) ? text.matchAll(OWN_FILE) : [])].flatMap(
    ({ 0: whole, 1: file = "", index }): Edit[] => {
      const target = posix.join(where.skill ?? ".", file);
      const isScript = isScriptFile(file) && findFile(where.files, target) !== undefined;
      return isScript ? [{ start: index, end: index + whole.length, anchor: root(), text: `/${target}` }] : [];
    },
  );
  return [
    ...references,
    ...scripts,
    ...fixedPaths(text, subject, places),
    ...(isMain && skill
      ? variable(text, /\$\{CLAUDE_SKILL_DIR\}/g, () => places.skill(skill.name, SKILL_VARIABLE))
      : []),
    ...data,
  ];
}

/** Each stays for the harness to fill. As an anchor, it gets quotes in a command. */
function ownVariables(text: string): Edit[] {
  return variable(text, FOLDER_VARIABLE, (written) => ({ text: written }));
}

function variable(text: string, pattern: RegExp, anchorOf: (written: string) => Anchor | undefined): Edit[] {
  return [...text.matchAll(pattern)].flatMap(({ 0: whole, index }) => {
    const anchor = anchorOf(whole);
    return anchor ? [{ start: index, end: index + whole.length, anchor, text: "" }] : [];
  });
}

/** A path such as `.claude/skills/NAME/run.sh` holds for one harness in one scope. */
function fixedPaths(text: string, { bundle }: TextFile, places: Places): Edit[] {
  if (!text.includes("/skills/")) return [];
  return [...text.matchAll(FIXED_PATH)].flatMap(({ 1: written = "", 2: name = "", 3: file = "", index }) => {
    const skill = bundle.components.skills.find((candidate) => candidate.name === name);
    const anchor = skill && holds(bundle.files, pathInSkill(skill, file)) && places.skill(name, written);
    return anchor ? [{ start: index, end: index + written.length, anchor, text: "" }] : [];
  });
}

/** Installed skills lie side by side, so a path into another one may hold as it is. */
function leadsToSibling(
  text: string,
  { kind, start, end, target }: PathReference,
  { bundle, path, part }: TextFile,
): boolean {
  if (kind !== "relative" || !part) return false;
  const absolute = posix.join(part.origin ?? ".", target);
  const other = bundle.components.skills.find((skill) => `${absolute}/`.startsWith(`${skill.path}/`));
  // Such a skill may be installed under another name.
  if (!other || isBuiltInCommand(other.name)) return false;
  const installed = (owner: Pick<Skill, "name" | "path">, file: string): string =>
    posix.join("/", owner.name, posix.relative(`/${owner.path}`, `/${file}`));
  const written = text.slice(start, end).replace(/^[^.]*\/(?=\.)/, "");
  return [posix.dirname(installed(part, path)), `/${part.name}`].some(
    (base) => posix.resolve("/skills", `.${base}`, written) === `/skills${installed(other, absolute)}`,
  );
}
