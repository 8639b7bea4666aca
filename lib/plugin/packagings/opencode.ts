import { resolve } from "node:path";
import plugin from "../../../embedded/opencode-plugin.ts?module";
import { parseFrontmatter } from "../../bundle/frontmatter.ts";
import type { PromptKind } from "../../bundle/model.ts";
import { opencode as profile } from "../../harness/profiles/opencode.ts";
import { type Draft, type Packaging, SUPPORT, shellWord } from "../packaging.ts";
import { convertPrompts } from "../prompts.ts";
import { portableServers } from "../servers.ts";
import { addPackageJson } from "./common.ts";
import { addHookModule } from "./hooks.ts";

const ENTRY = `${SUPPORT}/opencode/plugin.js`;
const USER_PLUGINS = "~/.config/opencode/plugins";

export const opencode: Packaging = {
  id: "opencode",
  manifest: "package.json",
  field: "exports",

  build(draft) {
    addHookModule(draft, profile, {
      skills: draft.bundle.components.skills.map(({ name, path }) => ({ name, path })),
      commands: promptsOf(draft, "commands"),
      agents: promptsOf(draft, "agents"),
      servers: portableServers(draft),
    });
    addPackageJson(draft, { exports: { "./server": draft.text(ENTRY, plugin) } });
  },

  // The one way that serves both versions: `opencode plugin add` of version 2 takes no folder.
  install: (dir, name) => [
    `mkdir -p ${USER_PLUGINS}`,
    `ln -s ${shellWord(`${resolve(dir)}/${ENTRY}`)} ${USER_PLUGINS}/${name}.js`,
  ],
};

function promptsOf(draft: Draft, kind: PromptKind): object[] {
  return convertPrompts(draft, profile, kind).map(({ name, text }) => {
    const { data, body } = parseFrontmatter(Buffer.from(text), name);
    return { ...data, name: name.replace(/\.md$/, ""), body };
  });
}
