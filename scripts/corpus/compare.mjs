import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { newSide, runSession } from "./claude.mjs";
import { filesBelow, installedPlugins, nativeFolder, readJson } from "./plugins.mjs";
import { checkReferences } from "./references.mjs";
import { compareSessions } from "./traffic.mjs";

/** Runs a session with the plugin loaded natively and one on the `side` where it was pulled, and compares them. */
export function compareWithNative(plugin, side, scratch, sessions) {
  const { root } = plugin;
  const native = runSession(sessions, newSide(join(scratch, "native")), nativeFolder(plugin, scratch));
  const installed = runSession(sessions, side);
  const parts = [...listedParts(native, installed, root), ...unlistedParts(root, side.project)];
  return {
    loadsNatively: native.plugin !== undefined,
    parts: parts.length,
    missing: parts.filter(({ isThere }) => !isThere),
    ...compareSessions(native, installed),
    ...checkReferences({
      ...{ project: side.project, root, plugin: native.plugin },
      nativeNames: [...native.commands, ...native.agents],
      installedNames: [...installed.commands, ...installed.agents],
    }),
  };
}

function listedParts(native, installed, root) {
  const own = (names, prefix) =>
    names.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
  const prefix = `${native.plugin}:`;
  const declared = declaredNames(root);
  const isAmong = (names, name) =>
    [name, ...(declared.get(name.split(":").at(-1)) ?? [])].some((one) => names.includes(one)) ||
    names.includes(prefix + name);
  const hasAgent = (name) =>
    installed.agents.includes(prefix + name) || isAmong(installed.agents, name.split(":").at(-1));
  return [
    ...own(native.commands, prefix).map((name) => ({
      kind: "skill or command",
      name,
      isThere: isAmong(installed.commands, name),
    })),
    ...own(native.agents, prefix).map((name) => ({ kind: "subagent", name, isThere: hasAgent(name) })),
    ...own(native.servers, `plugin:${prefix}`).map((name) => ({
      kind: "server",
      name,
      isThere: [name, `plugin:${prefix}${name}`].some((one) => installed.servers.includes(one)),
    })),
    ...(native.hasLanguageServer
      ? [{ kind: "language server", name: "LSP", isThere: installed.hasLanguageServer }]
      : []),
  ];
}

/** Claude Code names a plugin's skill by its folder, and a flat install by its frontmatter. */
function declaredNames(root) {
  const names = new Map();
  for (const file of filesBelow(root).filter((path) => path.endsWith("/SKILL.md"))) {
    const name = /^name: *["']?(.+?)["']? *\r?$/m.exec(readFileSync(file, "utf8"))?.[1] ?? "";
    const folder = basename(dirname(file));
    names.set(folder, [
      ...(names.get(folder) ?? []),
      name,
      name
        .toLowerCase()
        .match(/[a-z0-9]+/g)
        ?.join("-"),
    ]);
  }
  return names;
}

/** Claude Code lists no hooks and no output styles, so these are compared in its files. */
function unlistedParts(root, project) {
  const events = Object.keys(readJson(join(root, "hooks/hooks.json"))?.hooks ?? {});
  const settings = readJson(join(project, ".claude/settings.local.json"))?.hooks ?? {};
  const styles = filesBelow(join(root, "output-styles")).map((file) => basename(file, ".md"));
  const hasStyle = (name) =>
    [join(project, ".claude"), ...installedPlugins(project)].some((folder) =>
      existsSync(join(folder, "output-styles", `${name}.md`)),
    );
  return [
    ...events.map((name) => ({ kind: "hook", name, isThere: name in settings })),
    ...styles.map((name) => ({ kind: "output style", name, isThere: hasStyle(name) })),
  ];
}
