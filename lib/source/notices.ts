import { posix } from "node:path";
import type { Tree, TreeFile } from "./tree.ts";

const NOTICE = /(^|\/)((un)?licen[cs]e|copying|notice|third[_-]party[_-]notices)([.-](?!(js|ts|py|sh)$)[^/]*)?$/i;

/** The licences and notices that lie in a folder above any of `paths`. */
export function noticesAbove(tree: Tree, paths: readonly string[]): Set<string> {
  const notices = tree.files.filter(({ path }) => NOTICE.test(path)).map(({ path }) => path);
  if (notices.length === 0) return new Set();
  const folders = new Set(["."]);
  for (const path of paths) {
    for (let folder = posix.dirname(path); !folders.has(folder); folder = posix.dirname(folder)) folders.add(folder);
  }
  return new Set(notices.filter((path) => folders.has(posix.dirname(path))));
}

/** A marketplace's notices above the plugin in `folder`, as files of that plugin. The nearest of each name is taken. */
export function inheritedNotices(marketplace: Tree, folder: string): TreeFile[] {
  if (folder === ".") return [];
  const nearestFirst = [...noticesAbove(marketplace, [`${folder}/plugin.json`])].sort((a, b) => b.length - a.length);
  const byName = new Map<string, string>();
  for (const path of nearestFirst) {
    const name = posix.basename(path).toLowerCase();
    if (!byName.has(name)) byName.set(name, path);
  }
  return [...byName.values()]
    .filter((path) => posix.dirname(path) !== folder)
    .flatMap((path) => marketplace.get(path) ?? [])
    .map((file) => ({ ...file, path: posix.basename(file.path) }));
}
