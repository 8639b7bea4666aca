import { lstatSync } from "node:fs";
import { basename, dirname } from "node:path";
import { treeOf } from "../bundle/pins/match.ts";
import type { Context } from "../context.ts";
import { hashOf, isDebris, observe } from "../install/observe.ts";
import { inspectTree } from "./inventory.ts";
import { readVersion } from "./versions.ts";
import { isData, type Written } from "./written.ts";

export interface Changes extends Written {
  /** Every added or edited file, the data included. None of them can be fetched again. */
  readonly changed: readonly string[];
}

/** An old version's dependencies must not reach the next one, which installs its own. */
const DEPENDENCIES = /(^|\/)(node_modules|\.?venv|site-packages)\//;

/** What was written into a folder under store/code or store/servers since it was installed. */
export function changesIn(folder: string, context: Context): Changes {
  const tree = treeOf(folder);
  if (basename(dirname(folder)) === "servers") {
    const { damage, data, listed } = inspectTree(folder, "quick");
    const edited = damage.filter(({ problem }) => problem === "modified" || problem === "added");
    const changed = [...data, ...edited.map(({ path }) => path)].filter((path) => !isDebris(path));
    return { tree, signed: listed, data, changed };
  }
  const items = [...observe(tree).items].filter(
    // The link to the bundle's pinned packages is ours.
    ([path, { stats }]) => !isDebris(path) && !(stats.isSymbolicLink() && basename(path) === "node_modules"),
  );
  const files = readVersion(context, basename(folder))?.files;
  // An earlier release kept no list, but renamed the folder into place after the last signed file.
  const installedAt = lstatSync(folder, { throwIfNoEntry: false })?.ctimeMs ?? 0;
  const signed = files
    ? Object.keys(files)
    : items.flatMap(([path, { stats }]) => (stats.ctimeMs > installedAt ? [] : [path]));
  const known = new Set(signed);
  const isSigned = (path: string): boolean => known.has(path);
  const data = items.filter(
    ([path, { stats }]) => !isSigned(path) && !DEPENDENCIES.test(path) && isData(path, stats, isSigned),
  );
  const changed = items.filter(([path, file]) => !files || !isSigned(path) || files[path] !== hashOf(file));
  return { tree, signed, data: data.map(([path]) => path), changed: changed.map(([path]) => path) };
}
