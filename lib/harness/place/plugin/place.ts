// A plugin keeps its own layout and names. Its hooks stay in the harness's settings, where they hold without it.
import type { BundleIndex } from "../../../bundle/model.ts";
import { pathInSkill } from "../../../bundle/paths.ts";
import { namedParts } from "../../../bundle/plugin-names.ts";
import type { FileContent } from "../../../install/desired.ts";
import { formatJson } from "../../../support/json.ts";
import { defined, unlessEmpty } from "../../../support/values.ts";
import type { AdapterEntry, AdapterFile } from "../../adapter/format.ts";
import type { Component } from "../../profile.ts";
import { personalServer } from "../entry.ts";
import { languageServerAt } from "../language-server.ts";
import type { PartPlacing } from "../part.ts";
import { contentOf, type Placed } from "../placement.ts";
import { filesOfSkill } from "../skill-folders.ts";
import { adapted } from "../skills.ts";
import { entriesOf } from "./entries.ts";
import { partLists, strayTest } from "./layout.ts";
import { nativeServerName, ownFields } from "./own-fields.ts";
import type { PluginSite } from "./site.ts";

export const IN_PLUGIN: readonly Component[] = [
  ...(["skills", "commands", "agents", "workflows", "outputStyles"] as const),
  ...(["mcpServers", "languageServers"] as const),
];

/** What the adapter has for the chosen parts. */
interface Chosen {
  readonly files: readonly AdapterFile[];
  readonly entries: readonly AdapterEntry[];
}

export function placePlugin(plugin: PluginSite, chosen: Chosen, placing: PartPlacing): Placed[] {
  const { bundle, site } = placing;
  const { dialect, name, folder: where, marketplace, rival } = plugin;
  const parts = [...(bundle.components.skills.length > 0 ? [{ component: "skills" } as const] : []), ...chosen.files];
  const components = [...new Set([...parts, ...chosen.entries].map(({ component }) => component))].filter((one) =>
    IN_PLUGIN.includes(one),
  );
  const [component = "skills"] = components;
  if (rival) return [{ component, where: plugin.settings, warning: rivalWarning(plugin) }];

  const root = site.profile.rootVariable ?? where;
  const lspServers = chosen.files.flatMap((file) =>
    file.slot === "language-servers" ? [[file.name, languageServerAt(file, site, () => root)]] : [],
  );
  const servers = chosen.entries.flatMap(({ slot, name, value }) =>
    slot === "servers" ? [[nativeServerName(bundle, name), personalServer(value, site)]] : [],
  );
  const serverNames = chosen.entries.flatMap(({ slot, name }) => (slot === "servers" ? name : []));
  const { version, description, author, homepage, repository, license, keywords } = bundle;
  const metadata = defined({ name, version, description, author, repository, license, keywords });
  const json = (value: object): FileContent => contentOf(Buffer.from(formatJson(value)));
  const files = contentOfPlugin(plugin, chosen.files, placing)
    .set(
      dialect.manifest,
      json({
        ...metadata,
        // Anything else there would keep the whole plugin from loading.
        homepage: homepage && URL.canParse(homepage) ? homepage : undefined,
        ...partLists(bundle),
        ...ownFields(bundle, chosen.files, serverNames, site),
        lspServers: unlessEmpty(Object.fromEntries(lspServers)),
      }),
    )
    .set(
      dialect.marketplace,
      json({ name: marketplace.name, owner: { name: "skilloci" }, plugins: [{ name, source: "./" }] }),
    );
  if (servers.length > 0) files.set(dialect.servers, json({ mcpServers: Object.fromEntries(servers) }));

  const warnings = plugin.natives.map(
    (id) => `${name} is also installed natively, as ${id}. That copy is switched off in this project`,
  );
  return [
    { component, where, folder: { path: where, files } },
    ...components.map((one) => ({ component: one, where })),
    ...chosen.files.flatMap(({ slot, component }) => (slot === "attached-hooks" ? { component, where } : [])),
    ...entriesOf(plugin, site).map((entry) => ({ component, where, entry })),
    ...warnings.map((warning) => ({ component, where, warning })),
  ];
}

/** The signed files, with each part as the gate left it. */
function contentOfPlugin(
  { dialect }: PluginSite,
  generated: Chosen["files"],
  { bundle, site, rewriter }: PartPlacing,
): Map<string, FileContent> {
  const readers = { sites: [site], skills: undefined } as const;
  const isStray = strayTest(bundle, dialect);
  const files = new Map<string, FileContent>();
  const inSkill = skillFolderTest(bundle);
  for (const { path, ...file } of bundle.files)
    if (!inSkill(path) && !isStray(path)) files.set(path, { ...file, from: path });
  for (const skill of bundle.components.skills) {
    for (const [name, file] of adapted(skill, filesOfSkill(bundle, skill), readers, rewriter)) {
      const path = pathInSkill(skill, name);
      if (name === "SKILL.md" || !isStray(path)) files.set(path, file);
    }
  }
  const parts = new Map(namedParts(bundle).map((part) => [`${part.kind} ${part.name}`, part]));
  for (const { component, item, from } of generated) {
    const part =
      component === "skills" || !IN_PLUGIN.includes(component) ? undefined : parts.get(`${component} ${item}`);
    if (!part) continue;
    const { path } = part;
    files.set(path, contentOf(rewriter.rewrite(site.adapter.read(from), path, { path, part }, readers)));
  }
  return files;
}

function skillFolderTest({ components: { skills } }: BundleIndex): (path: string) => boolean {
  const folders = new Set(skills.map(({ path }) => path));
  return (path) => folders.has(".") || [...path.matchAll(/\//g)].some(({ index }) => folders.has(path.slice(0, index)));
}

function rivalWarning({ name, rival, settings }: PluginSite): string {
  return `${name} is already installed natively, as ${rival}, so that copy runs and only required hooks are added. To use this one, switch ${rival} off in ${settings} and pull again`;
}
