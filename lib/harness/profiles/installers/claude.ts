import { join, posix } from "node:path";
import * as v from "valibot";
import { realPathOf } from "../../../support/files.ts";
import { recordOf } from "../../../support/validate.ts";
import { locateAll } from "../../locations.ts";
import { ourMarketplaceIn } from "../../place/plugin/marketplace.ts";
import { claude } from "../claude.ts";
import { fromFolder, keyEntry, type OtherInstall, readRecords, type Where } from "./model.ts";

const text = v.optional(v.string());
const sourceSchema = v.looseObject({ source: v.string(), repo: text, url: text, ref: text, path: text });
const marketplacesSchema = recordOf(v.string(), v.looseObject({ source: sourceSchema }));
const settingsSchema = v.looseObject({
  enabledPlugins: v.optional(recordOf(v.string(), v.unknown())),
  extraKnownMarketplaces: v.optional(marketplacesSchema),
});
const copySchema = v.looseObject({ scope: text, projectPath: text, installPath: text, gitCommitSha: text });
const installedSchema = v.looseObject({ plugins: recordOf(v.string(), v.union([v.array(copySchema), copySchema])) });

/** A plugin loads because a settings file switches it on, so only that entry goes. Claude Code's cache stays. */
export function claudePlugins(where: Where): OtherInstall[] {
  const site = { ...where, profile: claude };
  const [own = ""] = locateAll(["{own}/plugins"], { ...site, scope: "user", project: where.context.home });
  const folder = where.context.env.CLAUDE_CODE_PLUGIN_CACHE_DIR || own;
  // The later file overrides the earlier.
  const files = locateAll(["{own}/settings.json", { project: "{own}/settings.local.json" }], site);
  const settings = files.map((file) => ({ ...readRecords(file, settingsSchema), file }));
  const switches = new Map(settings.flatMap(({ enabledPlugins = {} }) => Object.entries(enabledPlugins)));
  const ids = [...switches].flatMap(([id, isOn]) =>
    isOn && !id.endsWith("@builtin") && !ourMarketplaceIn(id) ? [id] : [],
  );
  if (ids.length === 0) return [];
  const known = readRecords(join(folder, "known_marketplaces.json"), marketplacesSchema);
  const installed = readRecords(join(folder, "installed_plugins.json"), installedSchema)?.plugins;
  const marketplaces = [known, ...settings.map((one) => one.extraKnownMarketplaces)];

  return ids.map((id) => {
    const [plugin = "", marketplace = ""] = id.split("@");
    const copy = [installed?.[id] ?? []]
      .flat()
      .find(({ projectPath }) => (projectPath && realPathOf(projectPath)) === projectOf(where));
    const from = marketplaces.map((all) => all?.[marketplace]?.source).find(Boolean);
    return {
      ...{ installer: claude.title, name: id, kind: "plugin", harness: claude.id, copy: copy?.installPath, paths: [] },
      source: from ? sourceOf(from, plugin, copy?.gitCommitSha) : { reason: `${marketplace} is no known marketplace` },
      entries: settings.flatMap(({ file, enabledPlugins }) =>
        enabledPlugins?.[id] ? [keyEntry(file, ["enabledPlugins", id], enabledPlugins[id])] : [],
      ),
    };
  });
}

/** `claude mcp add` keeps a project's servers in the user's own file, unless it is told otherwise. */
export function claudeLocalServers(where: Where): { kind: "server"; path: string; at: string[] }[] {
  const atHome = { ...where, profile: claude, scope: "user", project: where.context.home } as const;
  const files = where.scope === "project" && claude.plugins ? locateAll([claude.plugins.trustedFolders], atHome) : [];
  return files.map((path) => ({
    kind: "server",
    path,
    at: ["projects", where.project.replaceAll("\\", "/"), "mcpServers"],
  }));
}

function projectOf({ scope, project }: Where): string | undefined {
  return scope === "project" ? project : undefined;
}

function sourceOf(from: v.InferOutput<typeof sourceSchema>, plugin: string, commit?: string): OtherInstall["source"] {
  const url = from.source === "github" ? from.repo : from.source === "git" && from.url;
  const path = from.path && posix.dirname(from.path).replace(/(^|\/)\.claude-plugin$/, "");
  if (url) return { url, ref: from.ref, path, plugin, commit };
  return from.path ? fromFolder(from.path) : { reason: "its marketplace is not in git" };
}
