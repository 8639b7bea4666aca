import { posix } from "node:path";
import { textOf } from "../../support/files.ts";
import { secretsNamedIn } from "../access.ts";
import type { Bundle } from "../model.ts";
import { findFile } from "../paths.ts";
import { isProse } from "./scripts.ts";

const MAX_READ_BYTES = 16 * 1024 * 1024;
const MODULE = /\.([cm]?[jt]s|py|rb)$/;
/** An import often leaves out the file's ending. */
const IMPORT = /\b(?:import|from|require(?:_relative)?)[ (]+["']?([\w./-]+)/g;

/** Gives the variables that look like secrets and that these files name, or the modules that they import. */
export function secretFinder(bundle: Bundle): (paths: readonly string[]) => string[] {
  const modules = new Map<string, string[]>();
  for (const { path } of bundle.files.filter(({ path }) => MODULE.test(path))) {
    const stem = path.replace(MODULE, "").replace(/\/(index|__init__)$/, "");
    modules.set(stem, [...(modules.get(stem) ?? []), path]);
  }
  const known = new Map<string, { names: string[]; imports: string[] }>();
  const read = (path: string): { names: string[]; imports: string[] } => {
    const isCode =
      !isProse(path) && !path.endsWith(".json") && (findFile(bundle.files, path)?.size ?? Infinity) <= MAX_READ_BYTES;
    const text = isCode ? textOf(bundle.read(path)) : "";
    const imports = [...text.matchAll(IMPORT)].flatMap(([, name = ""]) => {
      const relative = path.endsWith(".py") ? name.replaceAll(".", "/") : name;
      return [posix.dirname(path), "."].flatMap((folder) => modules.get(posix.join(folder, relative)) ?? []);
    });
    return { names: secretsNamedIn(text), imports };
  };
  return (paths) => {
    const [reached, names] = [new Set(paths), new Set<string>()];
    for (const path of reached) {
      const found = known.get(path) ?? read(path);
      known.set(path, found);
      for (const name of found.names) names.add(name);
      for (const next of found.imports) reached.add(next);
    }
    return [...names].sort();
  };
}
