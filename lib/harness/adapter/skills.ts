import { posix } from "node:path";
import { LIMITS } from "../../bundle/limits.ts";
import type { Bundle } from "../../bundle/model.ts";
import { findFile, pathInSkill } from "../../bundle/paths.ts";
import { PluginNames } from "../../bundle/plugin-names.ts";
import { isMarkdown } from "../../bundle/references.ts";
import { textOf } from "../../support/files.ts";
import { POLICY_FILE } from "../place/skills.ts";
import { isPluginFor } from "../plugin-dialect.ts";
import { surveyOf } from "../texts/survey.ts";
import { type AdapterDraft, withFrontmatter } from "./draft.ts";

/** Skills are placed from the inventory. This adds what they need beside that, and names what the harness ignores. */
export function addSkillSupport(draft: AdapterDraft, bundle: Bundle): void {
  const { profile } = draft;
  const note = (item: string, problem: string): number =>
    draft.notes.push({ component: "skills", item, text: `skill ${item} ${problem}` });
  const { userOnly } = surveyOf(bundle);
  for (const skill of bundle.components.skills) {
    if (skill.runs && !profile.skillVariable)
      note(skill.name, "has inline commands or hooks that only Claude Code runs");
    if (!userOnly.includes(skill.name) || profile.userOnlySkills === "frontmatter") continue;
    const own = findFile(bundle.files, pathInSkill(skill, POLICY_FILE));
    const isHidden =
      profile.userOnlySkills && (!own || /implicit_invocation: *false/.test(textOf(bundle.read(own.path))));
    if (!isHidden) note(skill.name, "is meant for the user alone, but the model can start it here");
  }
  const router = bundle.components.skills.find(({ name }) => name === bundle.components.router);
  const isSigned = profile.router?.channel === "hook" || profile.router?.channel === "plugin";
  if (router && isSigned && bundle.read(pathInSkill(router, "SKILL.md")).includes("PLUGIN_ROOT")) {
    note(router.name, "names the plugin root, which resolves in the skill but not in the router's copy of its text");
  }
  for (const [written, name] of isPluginFor(bundle, profile) ? [] : namesFromHooks(bundle)) {
    if (profile.commands?.format !== "source" || !profile.commands.nested || userOnly.includes(name)) {
      note(name, `may be called ${written} by a hook, a name that it does not have here`);
      continue;
    }
    const file = {
      component: "skills",
      item: name,
      slot: "commands",
      name: `${written.replace(":", "/")}.md`,
    } as const;
    const body = `Invoke the skill \`${name}\` now, and follow it. Its arguments: $ARGUMENTS\n`;
    draft.addFile(file, withFrontmatter({ description: `Another name for the skill ${name}` }, body));
  }
}

const known = new WeakMap<Bundle["files"], Map<string, string>>();

/** A hook runs the signed files, so what it prints keeps `plugin:name`. Gives each such name with its skill's. */
function namesFromHooks(bundle: Bundle): Map<string, string> {
  const cached = known.get(bundle.files);
  if (cached) return cached;
  const { hooks } = bundle.components;
  const files = hooks.length > 0 ? bundle.files.filter(({ size }) => size <= LIMITS.textBytes) : [];
  const texts = hooks.flatMap(({ origin, run = [], shell = "", native }) => {
    const namedIn = (text: string): string[] =>
      files.map(({ path }) => path).filter((path) => text.includes(posix.relative(`/${origin ?? ""}`, `/${path}`)));
    const line = [...run, shell, JSON.stringify(native ?? "")].join(" ");
    const folders = namedIn(line).map((path) => posix.dirname(path));
    const scripts = files.filter(({ path }) => folders.includes(posix.dirname(path)) && !isMarkdown(path));
    const code = scripts.map(({ path }) => textOf(bundle.read(path))).join("\n");
    return [
      line,
      code,
      ...namedIn(line + code)
        .filter(isMarkdown)
        .map((path) => textOf(bundle.read(path))),
    ];
  });
  const text = texts.join("\n");
  const mentions = text ? new PluginNames([bundle]).mentionsIn(text) : [];
  const names = new Map(
    mentions.flatMap(({ start, end, parts }) => {
      const [written, [part]] = [text.slice(start, end), parts];
      const isCommandToo = bundle.components.commands.some(({ name }) => name === written.replace(":", "/"));
      return part?.kind === "skills" && !isCommandToo && /^[^:]+:[^:]+$/.test(written) ? [[written, part.name]] : [];
    }),
  );
  known.set(bundle.files, names);
  return names;
}
