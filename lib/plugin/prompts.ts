import { parseFrontmatter } from "../bundle/frontmatter.ts";
import type { Bundle, Prompt, PromptKind } from "../bundle/model.ts";
import { AdapterDraft } from "../harness/adapter/draft.ts";
import { addPrompts } from "../harness/adapter/prompts.ts";
import { bindingsText, instructionTexts, routerText } from "../harness/adapter/router.ts";
import { limitTools } from "../harness/adapter/tool-limits.ts";
import type { Profile } from "../harness/profile.ts";
import { claude } from "../harness/profiles/claude.ts";
import { compareText } from "../support/json.ts";
import type { Draft } from "./packaging.ts";

export interface Converted {
  /** With its suffix; a command that became a skill has the skill's name. */
  readonly name: string;
  readonly text: string;
}

/** In the profile's dialect, as `pull` would install them. Commands become skills where it has none. */
export function convertPrompts(draft: Draft, profile: Profile, kind: PromptKind): Converted[] {
  const { components } = draft.bundle;
  const only = { ...components, commands: [], agents: [], [kind]: components[kind] };
  const read = (path: string): Buffer => Buffer.from(contentText(draft, path));
  const adapter = new AdapterDraft({ ...draft.bundle, components: only, read }, asPackaged(profile), "");
  addPrompts(adapter);
  draft.omissions.push(...adapter.notes.map(({ text }) => `The ${text}.`));
  return adapter
    .slotted()
    .map(({ name, content }) => ({ name, text: content.toString() }))
    .sort((a, b) => compareText(a.name, b.name));
}

/** What a harness does for the files that `pull` writes, and not for those of a native plugin. */
function asPackaged(profile: Profile): Profile {
  const { commands, agents, userOnlySkills } = profile;
  // A packaging writes one file for each command, and the policy would be a second.
  if (userOnlySkills === "policy") return { ...profile, userOnlySkills: undefined };
  if (!commands || !agents?.limits?.denies) return profile;
  // OpenCode 2 takes a plugin's commands and subagents through its API, which gets only their text.
  const plain = { ...commands, positional: undefined, shell: undefined };
  return { ...profile, commands: plain, agents: { ...agents, limits: undefined } };
}

/** Whether the harness's native plugin is Claude Code's, which has each part as the source has it. */
export function hasSourceForm({ packaging }: Profile): boolean {
  return packaging === claude.packaging;
}

/** Other harnesses take Claude Code's plugins too, but may not hold a subagent there to its tools. */
export function unheldSubagents(bundle: Bundle, profile: Profile): Prompt[] {
  if (!hasSourceForm(profile) || profile.agents?.format === "source") return [];
  return bundle.components.agents.filter(
    ({ path }) => limitTools(parseFrontmatter(bundle.read(path), path).data, undefined)?.refusal,
  );
}

/** With Unix line endings, so that every checkout generates the same files. */
export function contentText(draft: Draft, path: string): string {
  return draft.bundle.read(path).toString().replaceAll("\r\n", "\n");
}

/** Returns the folder as manifests write it, if it has anything in it. */
export function addPromptFolder(draft: Draft, profile: Profile, kind: PromptKind, folder: string): string | undefined {
  const prompts = convertPrompts(draft, profile, kind);
  for (const { name, text } of prompts) draft.text(`${folder}/${name}`, text);
  return prompts.length > 0 ? `./${folder}/` : undefined;
}

/** The router, the instructions and the harness's bindings: what has to be in context all the time. */
export function contextText(draft: Draft, profile: Profile): string | undefined {
  const adapter = new AdapterDraft(draft.bundle, profile, "");
  const text = [routerText(adapter), ...instructionTexts(adapter).values(), bindingsText(adapter)]
    .filter(Boolean)
    .join("\n");
  const limit = profile.router?.limit;
  if (limit && Buffer.byteLength(text) > limit) {
    draft.omit("Part of the router text", `${profile.title} keeps only ${limit} bytes whole`);
  }
  return text || undefined;
}
