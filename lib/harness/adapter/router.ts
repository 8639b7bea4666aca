import { parseFrontmatter } from "../../bundle/frontmatter.ts";
import { pathInSkill } from "../../bundle/paths.ts";
import { textOf } from "../../support/files.ts";
import { compareText } from "../../support/json.ts";
import type { RouterChannel } from "../profile.ts";
import { type AdapterDraft, withFrontmatter } from "./draft.ts";
import { addTextEntry, GENERATED, launcherArguments } from "./hooks.ts";

const BINDING_NOUNS = { actions: "the action", roles: "the role", tiers: "the model tier" } as const;

/** The router and the bindings both have to be in context, so they take the same channel. */
export function addContextTexts(draft: AdapterDraft): void {
  const channel = draft.profile.router;
  if (!channel) return;
  const [router, bindings] = [routerText(draft), bindingsText(draft)];
  if (router) addText(draft, channel, "router", router);
  if (bindings) addText(draft, channel, "bindings", bindings);
}

export function routerText({ bundle }: AdapterDraft): string | undefined {
  const { skills, router, instructions = [] } = bundle.components;
  const files = skills.filter(({ name }) => name === router).map((skill) => pathInSkill(skill, "SKILL.md"));
  const texts = [
    ...files.map((path) => parseFrontmatter(bundle.read(path), path).body),
    ...instructions.map(({ path }) => textOf(bundle.read(path))),
  ];
  return texts.map((text) => `${text.replaceAll("\r\n", "\n").trim()}\n`).join("\n") || undefined;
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

function addText(draft: AdapterDraft, router: RouterChannel, component: "router" | "bindings", text: string): void {
  const size = Buffer.byteLength(text);
  if (router.limit && size > router.limit) {
    const problem = `the ${component} text is ${size} bytes, longer than the ${router.limit} that are kept whole: shorten it`;
    draft.notes.push({ component, text: problem });
  }
  // Bindings differ between harnesses that share a file or folder.
  const name = component === "router" ? component : `${component}-${draft.profile.id}`;
  switch (router.channel) {
    case "hook": {
      const args = launcherArguments(draft, ["router", draft.addStored(`${name}.md`, text)]);
      addTextEntry(draft, component, router.matcher, args);
      break;
    }
    case "plugin": {
      const source = `${GENERATED}const TEXT = ${JSON.stringify(text)};\n\n${router.source}`;
      draft.addFile({ component, slot: "router-plugin", name: `${name}.js` }, source);
      break;
    }
    case "rules": {
      const content = withFrontmatter(router.frontmatter ?? {}, text);
      draft.addFile({ component, slot: "rules", name: name + (router.suffix ?? ".md") }, content);
      break;
    }
    case "block":
      draft.addFile({ component, slot: "block", name }, text);
  }
}
