import { existsSync } from "node:fs";
import { basename, join, relative, sep } from "node:path";
import type { Context } from "../context.ts";
import { ignorePattern, type WorkingTree } from "../git/worktree.ts";
import { hookFiles, locate, routerFiles } from "../harness/locations.ts";
import type { Boundary } from "../install/boundary.ts";
import type { BlockEntry, DesiredEntry } from "../install/desired.ts";
import { editEntries, listKeys } from "../install/editors/edit.ts";
import { type ConfigEdit, planConfig } from "../install/plan-config.ts";
import type { Receipt } from "../install/receipt.ts";
import { readIfPresent } from "../support/files.ts";
import type { DesiredState } from "./compare.ts";
import { isWritable } from "./placeable.ts";
import { receiptsAfter } from "./receipts.ts";

/** The edits that keep an install out of `git status`. They follow from the install, so `verify` does not judge them. */
export interface IgnorePlan {
  readonly edits: readonly ConfigEdit[];
  /** Config files that this plan changes, and that git will show. */
  readonly visible: readonly string[];
}

const BLOCK = "install";

/** Lists what we create in git's info/exclude, and undoes that for each harness that would refuse to read it. */
export function planIgnores(
  desired: DesiredState,
  tree: WorkingTree,
  edits: readonly ConfigEdit[],
  boundary: Boundary,
  context: Context,
): IgnorePlan {
  const { root } = desired.workspace;
  const { local, vendor } = receiptsAfter(desired, edits, []);
  const unvendored = (kind: "folders" | "files"): string[] => {
    const committed = new Set(pathsOf(vendor, kind));
    return pathsOf(local, kind).flatMap((path) => (committed.has(path) ? [] : [boundary.locate(path)]));
  };
  const folders = unvendored("folders");
  const planBlock = (path: string, lines: readonly string[], id = BLOCK, gone: readonly string[] = []): ConfigEdit => {
    const block = (id: string, text = ""): { bundle: string; entry: BlockEntry } => ({
      bundle: BLOCK,
      entry: { format: "gitignore", id, text },
    });
    const wanted = lines.length > 0 ? [block(id, [...new Set(lines)].sort().join("\n"))] : [];
    return planConfig({
      path,
      wanted,
      owned: [id, ...gone].map((one) => block(one)),
      kept: [],
      trace: local.traces.get(path),
    });
  };

  const readable = folders.flatMap((folder) => [
    `!${ignorePattern(root, folder)}`,
    `!${ignorePattern(root, folder)}/**`,
  ]);
  // A file inside the harness's own folder speaks for that folder alone.
  const linesFor = (name: string): string[] => (!name.includes("/") ? readable : local.bundles.size > 0 ? ["!*"] : []);
  const harnessEdits = [...ignoreFilesOf(desired)].map(([name, isNeeded]) =>
    planBlock(boundary.follow(join(root, name)), isNeeded ? linesFor(name) : []),
  );

  const personal = personalFiles(desired, context).map((file) => boundary.follow(file));
  const entries = entriesByFile(local, boundary);
  const committed = entriesByFile(vendor, boundary);
  for (const { path, wanted } of harnessEdits.filter(({ wanted }) => wanted.length > 0))
    entries.set(
      path,
      wanted.map(({ entry }) => ({ ...entry, file: path })),
    );
  const all = [...edits, ...harnessEdits];
  const configs = [...entries].flatMap(([path, ours]) => {
    const edit = all.find((one) => one.path === path);
    const trace = edit ? edit.traceAfter : local.traces.get(path);
    // Once the user has written in a file that we made, git has to show it.
    const isAllOurs = (): boolean =>
      trace?.file === true &&
      !editEntries({ bytes: edit ? edit.after : readIfPresent(path), trace }, { remove: ours, add: [] }, path).bytes;
    return !committed.has(path) && (personal.includes(path) || isAllOurs()) ? [path] : [];
  });

  const patterns = [...folders, ...unvendored("files"), ...configs].map((path) => ignorePattern(tree.top, path));
  const exclude = planBlock(tree.excludeFile, patterns, blockOf(tree, root), blocksOfLostWorktrees(tree));
  const isChange = ({ differences }: ConfigEdit): boolean => differences.length > 0;
  const isHidden = !isChange(exclude) || isWritable(tree.excludeFile);
  if (!isHidden) context.warn(`${tree.excludeFile} cannot be written, so git will show what was installed`);
  return {
    edits: [...harnessEdits, ...(isHidden ? [exclude] : [])].filter(isChange),
    visible: all
      .filter((edit) => isChange(edit) && edit.after && !configs.includes(edit.path) && !personal.includes(edit.path))
      .map(({ path }) => path),
  };
}

function pathsOf({ bundles }: Receipt, kind: "folders" | "files"): string[] {
  return [...bundles.values()].flatMap((claims) => [...claims[kind].keys()]);
}

function entriesByFile({ bundles }: Receipt, boundary: Boundary): Map<string, DesiredEntry[]> {
  const byFile = new Map<string, DesiredEntry[]>();
  for (const entry of [...bundles.values()].flatMap(({ entries }) => entries)) {
    const path = boundary.follow(entry.file);
    byFile.set(path, [...(byFile.get(path) ?? []), entry]);
  }
  return byFile;
}

/** A harness's own ignore file, and whether that harness stays. */
function ignoreFilesOf({ profiles, dropped = [] }: DesiredState): Map<string, boolean> {
  return new Map(
    [...dropped, ...profiles].flatMap((profile) =>
      profile.ignoreFile ? [[profile.ignoreFile, profiles.includes(profile)]] : [],
    ),
  );
}

function personalFiles({ profiles, dropped = [], workspace }: DesiredState, context: Context): string[] {
  return [...profiles, ...dropped].flatMap((profile) =>
    [...hookFiles(profile), ...routerFiles(profile), ...(profile.mcpServers?.files ?? [])].flatMap(
      ({ path, personal }) =>
        (personal && locate(path, { profile, scope: "project", project: workspace.root, context })) || [],
    ),
  );
}

/** All of a clone's worktrees and projects share one info/exclude, so each has a block of its own. */
function blockOf({ top, gitFolder, commonFolder }: WorkingTree, root: string): string {
  const worktree = gitFolder === commonFolder ? "" : `@${basename(gitFolder)}`;
  return `${BLOCK}${worktree}${root === top ? "" : `:${relative(top, root).replaceAll(sep, "/")}`}`;
}

function blocksOfLostWorktrees({ excludeFile, commonFolder }: WorkingTree): string[] {
  return listKeys(readIfPresent(excludeFile), "gitignore", [], excludeFile).filter((id) => {
    const worktree = new RegExp(`^${BLOCK}@([\\w.-]+)(:|$)`).exec(id)?.[1];
    return worktree !== undefined && !existsSync(join(commonFolder, "worktrees", worktree));
  });
}
