import { posix } from "node:path";
import { type Declaration, misshapen } from "../bundle/hook-dialects/manifest.ts";
import { LIMITS } from "../bundle/limits.ts";
import type { Instructions } from "../bundle/model.ts";
import { cleanPath } from "../bundle/paths.ts";
import { codeBlockAt } from "../bundle/references.ts";
import { textOf } from "../support/files.ts";
import { listOf } from "../support/values.ts";
import { contextFilesOf } from "./dialects/extension.ts";
import { attempt, type Finding, finding } from "./findings.ts";
import type { Manifest } from "./manifest.ts";
import type { Tree } from "./tree.ts";

interface SourceInstructions extends Instructions {
  /** What is packed in the file's place. */
  readonly repaired?: Buffer;
}

const IMPORT = /(?<=^|\s)@([\w./-]+\.\w+)/g;
const MAX_DEPTH = 5;

/** The texts that are always in context. The files that one imports with `@path` are put into it. */
export function readInstructions(
  tree: Tree,
  manifest: Manifest,
  plugin: readonly Declaration[],
  findings: Finding[],
): SourceInstructions[] {
  const read = (path: string): SourceInstructions => {
    let room = LIMITS.textBytes;
    const whole = (file: string, above: readonly string[]): string => {
      const text = textOf(tree.read(file));
      room -= text.length + 1024;
      if (room < 0) throw misshapen(path, "it imports too much text");
      return text.replace(IMPORT, (written, relative: string, index: number) => {
        const target = posix.join(file, "..", relative);
        const isImport = tree.has(target) && codeBlockAt(text, index) === undefined;
        const trail = [...above, file];
        return isImport && !trail.includes(target) && trail.length <= MAX_DEPTH ? whole(target, trail) : written;
      });
    };
    const text = whole(path, []);
    return { path, repaired: text === textOf(tree.read(path)) ? undefined : Buffer.from(text) };
  };
  const named = listOf(manifest.instructions).map(cleanPath);
  for (const path of named.filter((one) => !tree.has(one))) {
    findings.push(finding("missing-file", path, "is named by `instructions:`, and is not a file of the source"));
  }
  const all = manifest.instructions ? [...new Set(named)].map((path) => ({ path })) : contextFilesOf(tree, plugin);
  return all.flatMap(
    (one) => (tree.has(one.path) && attempt(findings, one.path, () => ({ ...one, ...read(one.path) }))) || [],
  );
}
