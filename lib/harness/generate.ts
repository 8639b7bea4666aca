import { stringify as toToml } from "smol-toml";
import { stringify as toYaml } from "yaml";
import type { Bundle, GeneratedFile } from "../bundle/model.ts";
import { formatJson } from "../support/json.ts";
import { fillObject } from "../support/template.ts";
import { AdapterDraft } from "./dialects/draft.ts";
import { addHooks } from "./dialects/hooks.ts";
import { addPrompts } from "./dialects/prompts.ts";
import { addContextTexts } from "./dialects/router.ts";
import { addServers } from "./dialects/servers.ts";
import type { Profile } from "./profile.ts";

/** The bundle in one harness's dialects. The same input gives the same bytes on any machine. */
export function generateAdapter(bundle: Bundle, profile: Profile, codeId: string): GeneratedFile[] {
  const draft = new AdapterDraft(bundle, profile, codeId);
  addPrompts(draft);
  addContextTexts(draft);
  addHooks(draft);
  addServers(draft);
  return [...draft.finish(), ...ownManifest(bundle, profile)];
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
