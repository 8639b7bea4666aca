import { parseFrontmatter } from "../../bundle/frontmatter.ts";
import { pathInSkill } from "../../bundle/paths.ts";
import { textOf } from "../../support/files.ts";
import { compareText } from "../../support/json.ts";
import { channelOf } from "../locations.ts";
import { instructionsFor } from "../report.ts";
import { type AdapterDraft, withFrontmatter } from "./draft.ts";
import type { AdapterFile } from "./format.ts";
import { addTextEntry, GENERATED, launcherArguments } from "./hooks.ts";

const BINDING_NOUNS = { actions: "the action", roles: "the role", tiers: "the model tier" } as const;

/** The texts that have to be in context all the time. */
export function addContextTexts(draft: AdapterDraft): void {
  const [router, bindings] = [routerText(draft), bindingsText(draft)];
  if (router) addText(draft, { component: "router" }, "router", router);
  // Bindings differ between harnesses that share a file or folder.
  if (bindings) addText(draft, { component: "bindings" }, `bindings-${draft.profile.id}`, bindings);
  for (const [item, text] of instructionTexts(draft)) {
    const name = `instructions-${item.replace(/\.md$/i, "").replace(/[^\p{L}\p{N}_.-]+/gu, "-")}`;
    addText(draft, { component: "instructions", item }, name, text);
  }
}

export function routerText({ bundle }: AdapterDraft): string | undefined {
  const skill = bundle.components.skills.find(({ name }) => name === bundle.components.router);
  const path = skill && pathInSkill(skill, "SKILL.md");
  return path && asParagraphs(parseFrontmatter(bundle.read(path), path).body);
}

/** By path. */
export function instructionTexts({ bundle, profile }: AdapterDraft): Map<string, string> {
  return new Map(
    instructionsFor(bundle.components, profile).map(({ path }) => [path, asParagraphs(textOf(bundle.read(path)))]),
  );
}

function asParagraphs(text: string): string {
  return `${text.replaceAll("\r\n", "\n").trim()}\n`;
}

/** Skills use harness-neutral terms. This text tells the model what each term means on this harness. */
export function bindingsText({ bundle, profile, bindings }: AdapterDraft): string | undefined {
  const lines = (["actions", "roles", "tiers"] as const).flatMap((kind) =>
    Object.entries(bindings[kind] ?? {})
      .sort(([a], [b]) => compareText(a, b))
      .map(([word, meaning]) => `- For ${BINDING_NOUNS[kind]} "${word}", use: ${meaning}\n`),
  );
  if (lines.length === 0) return undefined;
  return `In ${profile.title}, read the skills of ${bundle.name} as follows.\n\n${lines.join("")}`;
}

export function addText(
  draft: AdapterDraft,
  part: Pick<AdapterFile, "component" | "item">,
  name: string,
  text: string,
): void {
  const { component } = part;
  const router = channelOf(draft.profile, component);
  if (!router) return;
  const size = Buffer.byteLength(text);
  if (router.limit && size > router.limit) {
    const problem = `the ${component} text is ${size} bytes, longer than the ${router.limit} that are kept whole: shorten it`;
    draft.notes.push({ ...part, text: problem });
  }
  switch (router.channel) {
    case "hook": {
      const args = launcherArguments(draft, ["router", draft.addStored(`${name}.md`, text)]);
      addTextEntry(draft, part, router.matcher, args);
      break;
    }
    case "plugin": {
      const source = `${GENERATED}const TEXT = ${JSON.stringify(text)};\n\n${router.source}`;
      draft.addFile({ ...part, slot: "router-plugin", name: `${name}.js` }, source);
      break;
    }
    case "rules": {
      const content = withFrontmatter(router.frontmatter ?? {}, text);
      draft.addFile({ ...part, slot: "rules", name: name + (router.suffix ?? ".md") }, content);
      break;
    }
    case "block":
      draft.addFile({ ...part, slot: "block", name }, text);
  }
}
