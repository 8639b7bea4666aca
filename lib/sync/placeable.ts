import { accessSync, constants, existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Desired } from "../install/desired.ts";
import type { Plan } from "../install/plan.ts";
import { isInside, realPathOf } from "../support/files.ts";

/** Whether a file can be put at this path. We write beside it and rename, so its folder decides. */
export function isWritable(path: string): boolean {
  const folder = dirname(path);
  if (!existsSync(folder)) return folder !== path && isWritable(folder);
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/**
 * Where the user has linked two harnesses' folders together, one file would have to be in two dialects.
 * Either would be misread by the other harness, so neither is installed.
 */
export function withoutRivals(desired: Desired): { desired: Desired; warnings: string[] } {
  const folders = new Map(
    [...new Set(desired.files.map(({ path }) => dirname(path)))].map((one) => [one, realPathOf(one)]),
  );
  if (new Set(folders.values()).size === folders.size) return { desired, warnings: [] };
  const realPath = (path: string): string => join(folders.get(dirname(path)) ?? "", basename(path));
  const rivals = desired.files.filter((file) =>
    desired.files.some((other) => other.sha256 !== file.sha256 && realPath(other.path) === realPath(file.path)),
  );
  if (rivals.length === 0) return { desired, warnings: [] };
  const list = (name: (path: string) => string): string[] => [...new Set(rivals.map(({ path }) => name(path)))];
  const warning = `${list(dirname).join(" and ")} lead to one folder, but their harnesses need different files, so these were left out: ${list((path) => basename(path)).join(", ")}. Give each harness a folder of its own`;
  return {
    desired: { ...desired, files: desired.files.filter((file) => !rivals.includes(file)) },
    warnings: [warning],
  };
}

/** A link from the home folder to a read-only place, as a dotfile manager makes, costs only the part that belongs there. */
export function withoutReadOnly(plan: Plan, asked: readonly string[]): { plan: Plan; readOnly: string[] } {
  const direct = new Set(asked);
  const readOnly = [...plan.replacements, ...plan.edits].flatMap(({ path }) =>
    direct.has(path) || isWritable(path) ? [] : [path],
  );
  if (readOnly.length === 0) return { plan, readOnly };
  const isLeft = ({ path }: { readonly path: string }): boolean => !readOnly.some((place) => isInside(place, path));
  const { differences, replacements, edits, adopted } = plan;
  return {
    plan: {
      differences: differences.filter(isLeft),
      replacements: replacements.filter(isLeft),
      edits: edits.filter(isLeft),
      adopted,
    },
    readOnly,
  };
}

export function describeReadOnly(path: string): string {
  return `${path} is read-only, so what belongs there is not installed`;
}
