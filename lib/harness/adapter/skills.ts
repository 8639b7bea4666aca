import type { Bundle } from "../../bundle/model.ts";
import { findFile, pathInSkill } from "../../bundle/paths.ts";
import { textOf } from "../../support/files.ts";
import { POLICY_FILE } from "../place/skills.ts";
import { surveyOf } from "../texts/survey.ts";
import type { AdapterDraft } from "./draft.ts";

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
}
