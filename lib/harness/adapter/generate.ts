import { stringify as toToml } from "smol-toml";
import { stringify as toYaml } from "yaml";
import type { Bundle, GeneratedFile } from "../../bundle/model.ts";
import { pathInSkill } from "../../bundle/paths.ts";
import { textOf } from "../../support/files.ts";
import { formatJson } from "../../support/json.ts";
import { fillObject } from "../../support/template.ts";
import { isPluginFor } from "../plugin-dialect.ts";
import type { Profile } from "../profile.ts";
import { withPlainNames } from "../texts/rewrite.ts";
import { surveyOf } from "../texts/survey.ts";
import { AdapterDraft, type CodeId } from "./draft.ts";
import { addExtras } from "./extras.ts";
import { addGatedSkillFiles } from "./gate.ts";
import { gatedText } from "./gate-header.ts";
import { addHooks } from "./hooks.ts";
import { addPrompts } from "./prompts.ts";
import { addContextTexts } from "./router.ts";
import { addServers } from "./servers.ts";
import { addSkillSupport } from "./skills.ts";

/** The bundle in one harness's dialects. The same input gives the same bytes on any machine. */
export function generateAdapter(bundle: Bundle, profile: Profile, codeId: CodeId): GeneratedFile[] {
  return [...draftAdapter(bundle, profile, codeId).finish(surveyOf(bundle)), ...ownManifest(bundle, profile)];
}

export function draftAdapter(bundle: Bundle, profile: Profile, codeId: CodeId): AdapterDraft {
  const draft = new AdapterDraft(isPluginFor(bundle, profile) ? bundle : withPlainRouter(bundle), profile, codeId);
  addSkillSupport(draft, bundle);
  addGatedSkillFiles(draft, bundle);
  addPrompts(draft, gatedText);
  addExtras(draft);
  addContextTexts(draft);
  addHooks(draft);
  addServers(draft);
  return draft;
}

/** A hook or a plugin gives the router's text to the model as it is signed, so `plugin:name` is settled here. */
function withPlainRouter(bundle: Bundle): Bundle {
  const skill = bundle.components.skills.find(({ name }) => name === bundle.components.router);
  if (!skill) return bundle;
  const file = pathInSkill(skill, "SKILL.md");
  const text = withPlainNames(textOf(bundle.read(file)), { bundle, path: file, part: skill });
  return { ...bundle, read: (path) => (path === file ? Buffer.from(text) : bundle.read(path)) };
}

function ownManifest(bundle: Bundle, { manifest }: Profile): GeneratedFile[] {
  if (!manifest) return [];
  const { name, version, description, license, homepage, repository, keywords, author, components } = bundle;
  const paths = (items: readonly { path: string }[]): string[] => items.map(({ path }) => path);
  const data = fillObject(manifest.template, {
    ...{ name, version, description, license, homepage, repository, keywords, author: author?.name },
    skills: paths(components.skills),
    commands: paths(components.commands),
    agents: paths(components.agents),
    router: components.router,
  });
  const write = /\.ya?ml$/.test(manifest.path) ? toYaml : manifest.path.endsWith(".toml") ? toToml : formatJson;
  return [{ path: `plugin/${manifest.path}`, content: Buffer.from(write(data)) }];
}
