import { readFileSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { isDebris, observe } from "../install/observe.ts";

const SCRIPT_ENDING = /\.(sh|bash|py|[cm]?[jt]s|rb|ps1)$/;
const PACKAGES = /(^|\/)(node_modules|\.?venv|\.git)\//;

export function isScript(file: string): boolean {
  return SCRIPT_ENDING.test(file) || (statSync(file).mode & 0o100) !== 0;
}

/** A script, with the files in and under its folder that it names, and that those scripts name in turn. */
export function withNamedFiles(script: string, harnessFolder: string): string[] {
  // The top of a harness's folder holds its settings, logins and history.
  if (dirname(script) === harnessFolder) return [script];
  const nearby = [...observe(dirname(script)).items]
    .filter(([name, { stats }]) => stats.isFile() && !isDebris(name) && !PACKAGES.test(name))
    .map(([, { path }]) => path);
  const named = new Set([script]);
  for (const file of named) {
    const words = (isScript(file) && readFileSync(file, "utf8").match(/[\w.-]+/g)) || [];
    // A module is imported without its ending, as in `from utils.git import diff`.
    const names = new Set([...words, ...words.flatMap((word) => word.split("."))]);
    for (const other of nearby)
      if (names.has(basename(other)) || names.has(basename(other).replace(SCRIPT_ENDING, ""))) named.add(other);
  }
  return [...named];
}
