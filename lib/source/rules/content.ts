import { isAscii, isUtf8 } from "node:buffer";
import { LIMITS } from "../../bundle/limits.ts";
import type { Skill } from "../../bundle/model.ts";
import { pathInSkill } from "../../bundle/paths.ts";
import { PluginNames } from "../../bundle/plugin-names.ts";
import { fileLocationOf, isMarkdown } from "../../bundle/references.ts";
import { textOf } from "../../support/files.ts";
import { HARNESS_SKILLS_PATH } from "../dialects/spellings.ts";
import { type Finding, finding, type LintRule, lineAt } from "../findings.ts";
import type { Source } from "../read.ts";
import { enclosing } from "../tree.ts";
import { COMMAND_WORDS, type TextMatch, unpinnedCommand } from "./commands.ts";
import { brokenReference, REFERENCE_WORDS, unknownName } from "./references.ts";
import { KNOWN_TOKEN, NPM_LOGIN, PRIVATE_KEY, STAND_IN } from "./secrets.ts";

const needles = (...words: readonly string[]): Buffer[] => words.map((word) => Buffer.from(word));

// Searching the bytes is many times faster than decoding them for a regular expression.
const KEY = needles("PRIVATE KEY");
const TOKEN = needles("_", "AKIA", "sk-", "glpat-", "xox", "ya29.", "pypi-");
const HARNESS_PATH = needles("/skills/");
const COMMANDS = needles(...COMMAND_WORDS);
const REFERENCES = needles(...REFERENCE_WORDS);

export const LFS_POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\noid /;
const MAX_POINTER_BYTES = 1024;
const INSTRUCTIONS = /\.(md|mdx|sh|bash)$/i;
// Joiners and direction marks are part of emoji and of several scripts, so they count only beside ASCII.
const INVISIBLE =
  /[\u200B\u2060-\u2064\uFEFF\u202A-\u202E\u2066-\u2069]|(?<=[ -~])[\u200C-\u200F](?=[ -~])|(?<![\u{1F3F4}\u{E0020}-\u{E007F}])[\u{E0000}-\u{E007F}]/u;

/** At most one finding for each rule and file. Warnings are only for what a model reads. */
export function checkContent({ bundle, root, peek }: Source): Finding[] {
  const { skills, commands, agents, extras = [], instructions = [] } = bundle.components;
  const names = new PluginNames([bundle]);
  const qualified = needles(...names.plugins.map((plugin) => `${plugin}:`));
  const byFolder = new Map<string, Skill>(skills.map((skill) => [skill.path, skill]));
  const prompts = new Map([...commands, ...agents, ...extras, ...instructions].map((prompt) => [prompt.path, prompt]));
  const findings: Finding[] = [];
  for (const { path, size } of bundle.files) {
    if (size === 0 || size > LIMITS.textBytes) continue;
    const bytes = peek(path);
    const holds = (any: readonly Buffer[]): boolean => any.some((needle) => bytes.includes(needle));
    let decoded: string | undefined;
    const check = (rule: LintRule, search: (text: string) => TextMatch | undefined): void => {
      decoded ??= textOf(bytes);
      const hit = search(decoded);
      if (hit) findings.push(finding(rule, path, hit.message, lineAt(decoded, hit.index)));
    };

    if (size <= MAX_POINTER_BYTES && LFS_POINTER.test(bytes.toString("latin1"))) {
      findings.push(finding("lfs-pointer", path, "is a Git LFS pointer, not the file"));
    }
    if (holds(KEY)) check("private-key", (text) => first(PRIVATE_KEY, text, () => "holds a private key"));
    if (holds(TOKEN)) check("token-in-file", realToken);
    const ascii = isAscii(bytes);
    if (!ascii && !isUtf8(bytes)) continue;

    const skill = byFolder.get(enclosing(byFolder, path) ?? "");
    if (!skill && !prompts.has(path)) continue;
    if (!ascii) check("invisible-unicode", (text) => first(INVISIBLE, text, nameCharacter));
    if (!INSTRUCTIONS.test(path) || /(^|\/)(README|CHANGELOG)\.md$/i.test(path)) continue;
    if (holds(HARNESS_PATH)) check("harness-path", (text) => first(HARNESS_SKILLS_PATH, text, (at) => `names ${at}`));
    if (holds(COMMANDS)) check("unpinned-command", unpinnedCommand);
    if (!isMarkdown(path)) continue;
    if (holds(REFERENCES)) {
      const where = fileLocationOf(bundle, path, skill ?? prompts.get(path));
      const isMain = !skill || path === pathInSkill(skill, "SKILL.md");
      check("broken-reference", (text) =>
        brokenReference(text, { ...where, root, isMain, settings: bundle.components.settings }),
      );
    }
    if (holds(qualified)) check("broken-reference", (text) => unknownName(text, names));
  }
  return findings;
}

function first(pattern: RegExp, text: string, describe: (found: string) => string): TextMatch | undefined {
  const match = pattern.exec(text);
  return match ? { index: match.index, message: describe(match[0]) } : undefined;
}

function realToken(text: string): TextMatch | undefined {
  const match = [...text.matchAll(new RegExp(`${KNOWN_TOKEN.source}|${NPM_LOGIN.source}`, "gm"))].find(
    // The value alone, since a registry's name may hold such a word.
    ([token]) => !STAND_IN.test(token.slice(token.indexOf("=") + 1)),
  );
  return match && { index: match.index, message: "holds what looks like a token" };
}

function nameCharacter(character: string): string {
  return `holds U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
}
