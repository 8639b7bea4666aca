import { readFileSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import type { Context } from "../../context.ts";
import { versionPath } from "../../store/runtime.ts";
import { isUnder, real, statOf } from "./paths.ts";

/** Tells whether a path lies beside a part's code in the store, and is none of the files that came with it. */
export function besideOwnCode(trees: readonly string[], context: Context): (path: string) => boolean {
  const known = new Map<string, ReadonlySet<string> | undefined>();
  return (path) => {
    const tree = trees
      .map(real)
      .find((one) => isUnder(path, one) && one !== path && isUnder(one, real(context.dirs.store)));
    if (!tree) return false;
    if (!known.has(tree)) known.set(tree, signedPaths(dirname(tree), context));
    const signed = known.get(tree);
    // An earlier release kept no list, and put the folder in place after its last file.
    if (!signed) return (statOf(path)?.birthtimeMs ?? Infinity) > (statOf(dirname(tree))?.ctimeMs ?? Infinity);
    return !signed.has(relative(tree, path));
  };
}

/** With the folders that hold them. */
function signedPaths(folder: string, context: Context): ReadonlySet<string> | undefined {
  try {
    const files: string[] =
      basename(dirname(folder)) === "servers"
        ? JSON.parse(readFileSync(`${folder}/files.json`, "utf8")).map(([path]: string[]) => path)
        : Object.keys(JSON.parse(readFileSync(versionPath(context, basename(folder)), "utf8")).files);
    const paths = new Set(files);
    for (const path of paths) paths.add(dirname(path));
    return paths;
  } catch {
    return undefined;
  }
}
