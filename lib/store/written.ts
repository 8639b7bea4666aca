// Some hooks and servers write beside their own code. That is the user's data, and no part of what was signed.
import { lstatSync, readFileSync, rmSync, type Stats } from "node:fs";
import { join, posix } from "node:path";
import type { Context } from "../context.ts";
import { backUp } from "../install/backup.ts";
import { copyExactly } from "../support/copy.ts";

/** Added files of a tree, by their paths in it. */
export interface Written {
  readonly tree: string;
  /** The files that came with the code. */
  readonly signed: readonly string[];
  readonly data: readonly string[];
}

const CODE =
  /\.([cm]?[jt]sx?|py[cod]?|pth|node|so|dylib|dll|wasm|sh|bash|ps1|cmd|bat|exe|rb|pl|php|jar)$|(^|\/)(package(-lock)?\.json|pyvenv\.cfg|uv\.lock)$/i;

/** Data is what no runtime loads as code. Node takes `x` before `x.js`, so such a name is no data either. */
export function isData(path: string, stats: Stats, isSigned: (path: string) => boolean): boolean {
  const shadows = [".js", ".json", ".node", "/index.js"].some((ending) => isSigned(path + ending));
  return stats.isFile() && !(stats.mode & 0o100) && !CODE.test(path) && !shadows;
}

/**
 * Copies data to the same places in another version's tree, if the folder that it was saved in is there too.
 * Where both have a file, the newer one serves and the other is backed up.
 */
export function carryData(from: Written, to: Pick<Written, "tree" | "signed">, context: Context): void {
  const [were, are, signed] = [foldersOf(from.signed), foldersOf(to.signed), new Set(to.signed)];
  for (const path of from.data) {
    const [source, target] = [join(from.tree, path), join(to.tree, path)];
    const home = parentsOf(path).find((folder) => were.has(folder));
    if (home !== undefined && !are.has(home)) continue;
    if (are.has(path) || [path, ...parentsOf(path)].some((name) => signed.has(name))) {
      backUp(context, source, source);
      continue;
    }
    const present = lstatSync(target, { throwIfNoEntry: false });
    if (present) {
      const isOlder = present.isFile() && present.mtimeMs < lstatSync(source).mtimeMs;
      if (!isOlder || readFileSync(target).equals(readFileSync(source))) continue;
      backUp(context, target, target);
      rmSync(target);
    }
    copyExactly(source, target);
  }
}

/** The nearest first. */
function parentsOf(path: string): string[] {
  const parent = posix.dirname(path);
  return parent === "." ? [] : [parent, ...parentsOf(parent)];
}

function foldersOf(paths: readonly string[]): Set<string> {
  return new Set([...new Set(paths.map((path) => posix.dirname(path)))].flatMap((one) => [one, ...parentsOf(one)]));
}
