import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

const MANIFEST = ".claude-plugin/plugin.json";

export function readJson(file) {
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8").replace(/^\uFEFF/, "")) : undefined;
}

/** The folders from which Claude Code loads plugins in a project. */
export function installedPlugins(project) {
  const marketplaces = readJson(join(project, ".claude/settings.local.json"))?.extraKnownMarketplaces ?? {};
  return Object.values(marketplaces).map(({ source }) => source.path);
}

/** Every file below a folder, by absolute path. */
export function filesBelow(folder) {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    if (entry.name === ".git" || entry.name === "node_modules") return [];
    return entry.isDirectory()
      ? filesBelow(join(folder, entry.name))
      : entry.isFile()
        ? [join(folder, entry.name)]
        : [];
  });
}

/** The marketplace's plugins that live in the checkout, and any other folder with a manifest; else the checkout itself. */
export function pluginsIn(checkout) {
  const marketplace = readJson(join(checkout, ".claude-plugin/marketplace.json"));
  const base = resolve(checkout, marketplace?.metadata?.pluginRoot ?? ".");
  const listed = (marketplace?.plugins ?? [])
    .filter(({ source }) => typeof source === "string")
    .map((entry) => {
      const root = [resolve(base, entry.source), resolve(checkout, entry.source)].find(existsSync) ?? base;
      return { name: entry.name, root, entry, source: { dir: checkout, plugin: entry.name } };
    });
  const unlisted = filesBelow(checkout)
    .filter((file) => file.endsWith(`/${MANIFEST}`))
    .map((file) => dirname(dirname(file)))
    .filter((root) => !listed.some((plugin) => plugin.root === root) && (root !== checkout || listed.length === 0));
  const roots = listed.length + unlisted.length > 0 ? unlisted : [checkout];
  return [...listed, ...roots.map((root) => ({ name: basename(root), root, source: { dir: root } }))];
}

/** A folder for `claude --plugin-dir`. A plugin that only its marketplace entry describes gets that as its manifest. */
export function nativeFolder({ name, root, entry }, scratch) {
  if (!entry || existsSync(join(root, MANIFEST))) return root;
  const folder = join(scratch, name);
  const { source: _source, strict: _strict, category: _category, tags: _tags, ...manifest } = entry;
  mkdirSync(join(folder, ".claude-plugin"), { recursive: true });
  writeFileSync(join(folder, MANIFEST), JSON.stringify(manifest));
  // Plugins that share a root each have only the skills that they list.
  const skills = Array.isArray(entry.skills) ? entry.skills.filter((path) => /^(\.\/)?skills\/./.test(path)) : [];
  const own = readdirSync(root).filter(
    (path) => path !== ".claude-plugin" && (path !== "skills" || skills.length === 0),
  );
  for (const path of [...own, ...skills]) {
    mkdirSync(dirname(resolve(folder, path)), { recursive: true });
    symlinkSync(resolve(root, path), resolve(folder, path));
  }
  return folder;
}
