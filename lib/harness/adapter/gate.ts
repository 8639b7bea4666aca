// Whatever a harness would start from a skill's folder goes through the launcher, or is taken out and named.
import { parseDocument, stringify } from "yaml";
import { effectOfSkillFile, SKILL_SETTINGS } from "../../bundle/active.ts";
import { MANIFESTS } from "../../bundle/hook-dialects/manifest.ts";
import { INLINE_SHELL } from "../../bundle/inline-shell.ts";
import type { Bundle, Skill } from "../../bundle/model.ts";
import { filesUnder, foldPath } from "../../bundle/paths.ts";
import { expandYaml } from "../../support/documents.ts";
import { textOf } from "../../support/files.ts";
import { isRecord } from "../../support/values.ts";
import { variantsOf } from "../place/skill-folders.ts";
import type { AdapterDraft } from "./draft.ts";
import { gatedText, suspectHeader } from "./gate-header.ts";
import type { Declarer } from "./launched-fields.ts";

/** A file of a skill that may not be installed as it is. `name` is its path inside the skill. */
interface Suspect {
  readonly skill: Skill;
  readonly path: string;
  readonly name: string;
}

/** Each harness gets an adapter from the same files. */
const suspects = new WeakMap<Bundle["files"], readonly Suspect[]>();

/** Adds each file that is installed in place of the author's, under its path in the inventory. */
export function addGatedSkillFiles(draft: AdapterDraft, bundle: Bundle): void {
  const found = suspects.get(bundle.files) ?? suspectsOf(bundle);
  suspects.set(bundle.files, found);
  for (const { skill, path, name } of found) {
    const effect = effectOfSkillFile(name);
    // The manifest beside a skill at the top is the bundle's own, and what it declares is installed.
    if (skill.path === "." && MANIFESTS.some((manifest) => manifest === name)) continue;
    let text: string | undefined;
    if (effect) note(draft, skill, `${name}: a harness would ${effect}`);
    else if (foldPath(name) === SKILL_SETTINGS.path) text = gatedSettings(bundle.read(path), skill, draft);
    else text = gatedSkill(bundle.read(path), { draft, part: skill, path }, name.includes("/"));
    if (text !== undefined)
      draft.addFile({ component: "skills", item: skill.name, slot: "skill-files", name: path }, text);
  }
}

function suspectsOf(bundle: Bundle): Suspect[] {
  const found: Suspect[] = [];
  for (const skill of bundle.components.skills.flatMap((one) => [one, ...variantsOf(one)])) {
    for (const { path } of filesUnder(bundle.files, skill.path)) {
      const name = skill.path === "." ? path : path.slice(skill.path.length + 1);
      const folded = foldPath(name);
      const bytes = /(^|\/)skill\.md$/.test(folded) && !effectOfSkillFile(name) ? bundle.read(path) : undefined;
      const isSuspect = bytes
        ? (folded === "skill.md" && suspectHeader(bytes)) || bytes.includes("!`")
        : folded === SKILL_SETTINGS.path || effectOfSkillFile(name);
      if (isSuspect) found.push({ skill, path, name });
    }
  }
  return found;
}

/** Inline shell that a review does not count must not run either, also in a further SKILL.md inside the folder. */
function gatedSkill(bytes: Buffer, declarer: Declarer, isNested: boolean): string | undefined {
  const gated = isNested ? undefined : gatedText("skills", bytes, declarer);
  const { draft, part } = declarer;
  if (!bytes.includes("!`")) return gated;
  const text = gated ?? textOf(bytes);
  const start = /^\s*---[\s\S]*?---/.exec(text)?.[0].length ?? 0;
  const body = text.slice(start);
  const shown = new Set(Array.from(body.matchAll(INLINE_SHELL), ({ index }) => index));
  // A harness with `skillShell` also reads the folders of others. There, only code that ends in "!" is left as written.
  const runnable = draft.profile.skillShell ? /!(?=`[^`]+`)/g : /`[^`\n]+`|!(?=`[^`\n]+`)/g;
  const inert = body.replace(runnable, (found, index: number) => (found === "!" && !shown.has(index) ? "! " : found));
  if (inert === body) return gated;
  draft.notes.push({
    component: "skills",
    item: part.name,
    text: `skill ${part.name} got a space inside "!\`", so that it stays text`,
  });
  return text.slice(0, start) + inert;
}

function gatedSettings(bytes: Buffer, skill: Skill, draft: AdapterDraft): string | undefined {
  const document = parseDocument(textOf(bytes), { merge: true, logLevel: "error" });
  const settings = document.errors.length === 0 ? (expandYaml(document, SKILL_SETTINGS.path) ?? {}) : undefined;
  if (!isRecord(settings)) {
    note(draft, skill, `the content of ${SKILL_SETTINGS.path}, which is not a YAML mapping`);
    return "{}\n";
  }
  const removed: string[] = SKILL_SETTINGS.fields.filter((key) => key in settings);
  if (removed.length === 0) return undefined;
  const why = "they would change the user's own settings, out of a revocation's reach";
  note(draft, skill, `the ${removed.join(" and ")} in ${SKILL_SETTINGS.path}: ${why}`);
  return stringify(Object.fromEntries(Object.entries(settings).filter(([key]) => !removed.includes(key))));
}

function note(draft: AdapterDraft, { name }: Skill, what: string): void {
  draft.notes.push({ component: "skills", item: name, text: `skill ${name} is installed without ${what}` });
}
