import { parseFrontmatter } from "../../bundle/frontmatter.ts";
import { LIMITS } from "../../bundle/limits.ts";
import { collecting } from "../../bundle/load.ts";
import type { Bundle, Skill } from "../../bundle/model.ts";
import { filesUnder, pathInSkill } from "../../bundle/paths.ts";
import { namedParts, PluginNames } from "../../bundle/plugin-names.ts";
import { fileLocationOf, isMarkdown, isScriptFile, leavesItsSkill } from "../../bundle/references.ts";
import { namesIn } from "../../bundle/settings.ts";
import { hidesFromModel } from "../../bundle/tool-lists.ts";
import { textOf } from "../../support/files.ts";
import { variantsOf } from "../place/skill-folders.ts";
import { isBuiltInCommand } from "../profiles/built-in-commands.ts";
import { nameEdits } from "./name-edits.ts";
import { placeEdits } from "./place-edits.ts";
import type { RewriteContext, TextFile } from "./rewrite.ts";

/** What an install has to know of a bundle's content. It is the same for every harness. */
export interface ContentSurvey {
  /** The files of skills and of the plugin's tree that may have to be rewritten. All others are copied unread. */
  readonly texts: readonly string[];
  /** The skills whose scripts work only inside the plugin's tree. */
  readonly rooted: readonly string[];
  /** The skills that only the user may start. */
  readonly userOnly: readonly string[];
}

// Searching the bytes is many times faster than decoding them.
const SIGNS = ["../", "PLUGIN_", "extensionPath", "SKILL_DIR", "/skills/", "/extensions/", "mcp__plugin_"];
const SIGNS_IN_CODE = ["..", ".parent"];
/** Another bundle's part, which may be installed beside this one. */
const FOREIGN_NAME = /\b(?:skill|agent|subagent_type|invoke|use)\b[^\n]{0,24}?[\s`"'*/][a-z][\w-]+::?[a-z][\w-]+/i;
const FOR_PEOPLE = /(^|\/)(README|CHANGELOG|RELEASE-NOTES)\.md$/i;

const surveys = new WeakMap<Bundle["files"], ContentSurvey>();

export function surveyOf(bundle: Bundle): ContentSurvey {
  const survey = surveys.get(bundle.files) ?? takeSurvey(collecting(bundle));
  surveys.set(bundle.files, survey);
  return survey;
}

function takeSurvey(bundle: Bundle): ContentSurvey {
  const { skills, commands, agents, extras = [], languageServers = [] } = bundle.components;
  const copies = skills.flatMap((skill) => [skill, ...variantsOf(skill)]);
  const rooted = [...new Set(copies.filter((skill) => hasRootedScript(bundle, skill)).map(({ name }) => name))];
  const names = new PluginNames([bundle]);
  let usesTree = languageServers.length > 0;
  // A made-up install in which every name and path differs, so that it finds each text that any install would rewrite.
  const anywhere: RewriteContext = {
    ...{ names, rooted, data: { text: "" }, toolPrefix: "", nameOf: () => "", skill: () => ({ text: "" }) },
    renamed: namedParts(bundle).filter(
      ({ kind, name }) => kind === "commands" || kind === "agents" || (kind === "skills" && isBuiltInCommand(name)),
    ),
    root() {
      usesTree = true;
      return { text: "" };
    },
  };
  const holdsSign = searchFor([...SIGNS, ...names.plugins.map((plugin) => `${plugin}:`)]);
  const isPlain = anywhere.renamed.length + rooted.length + filesUnder(bundle.files, "bin").length === 0;
  const changes = (subject: TextFile): boolean => {
    const bytes = bundle.read(subject.path);
    const isMain = `/${subject.path}`.endsWith("/SKILL.md");
    const isPrompt = isMain || subject.part?.path === subject.path;
    if (isPrompt && bundle.components.settings && namesIn(bytes.toString("latin1")).length > 0) {
      placeEdits(textOf(bytes), subject, anywhere);
      return true;
    }
    if (isMain && (isBuiltInCommand(subject.part?.name ?? "") || namesForeignPart(bytes.toString("latin1")))) {
      placeEdits(textOf(bytes), subject, anywhere);
      return true;
    }
    if (isPlain && !holdsSign(bytes)) return false;
    const text = textOf(bytes);
    return placeEdits(text, subject, anywhere).length + nameEdits(text, subject, anywhere).length > 0;
  };
  const textsIn = (folder: string): string[] =>
    filesUnder(bundle.files, folder)
      .filter(({ path, size }) => isMarkdown(path) && !FOR_PEOPLE.test(path) && size <= LIMITS.textBytes)
      .map(({ path }) => path);

  const ofSkills = copies.flatMap((part) => textsIn(part.path).filter((path) => changes({ bundle, path, part })));
  for (const part of [...commands, ...agents, ...extras]) changes({ bundle, path: part.path, part });
  for (const { path } of bundle.components.instructions ?? []) changes({ bundle, path });
  const workflows = extras.filter(({ kind }) => kind === "workflows").map(({ path }) => path);
  const ofTree = usesTree ? [...textsIn("."), ...workflows].filter((path) => changes({ bundle, path })) : [];
  const userOnly = skills.filter((skill) => isUserOnly(bundle, skill)).map(({ name }) => name);
  return { texts: [...new Set([...ofSkills, ...ofTree])].sort(), rooted, userOnly };
}

/** Looking for one rare byte is fastest, so a sign is looked for only where its first such byte occurs. */
function searchFor(signs: readonly string[]): (bytes: Buffer) => boolean {
  const rareIn = (sign: string): number => (/[/_:]/.exec(sign) ?? /[A-Z]/.exec(sign) ?? [sign])[0].charCodeAt(0);
  const groups = [...new Set(signs.map(rareIn))].map((byte) => ({
    byte,
    own: signs.filter((sign) => rareIn(sign) === byte),
  }));
  return (bytes) => groups.some(({ byte, own }) => bytes.includes(byte) && own.some((sign) => bytes.includes(sign)));
}

function namesForeignPart(text: string): boolean {
  return /:[a-z]/i.test(text) && FOREIGN_NAME.test(text);
}

function hasRootedScript(bundle: Bundle, skill: Skill): boolean {
  return filesUnder(bundle.files, skill.path).some(({ path, size }) => {
    if (!isScriptFile(path) || size > LIMITS.textBytes) return false;
    const bytes = bundle.read(path);
    return (
      SIGNS_IN_CODE.some((sign) => bytes.includes(sign)) &&
      leavesItsSkill(textOf(bytes), fileLocationOf(bundle, path, skill))
    );
  });
}

function isUserOnly(bundle: Bundle, skill: Skill): boolean {
  const path = pathInSkill(skill, "SKILL.md");
  const bytes = bundle.read(path);
  return bytes.includes("-model-invocation") && hidesFromModel(parseFrontmatter(bytes, path).data);
}
