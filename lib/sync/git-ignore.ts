import { existsSync } from "node:fs";
import { basename, join, relative, sep } from "node:path";
import type { Context } from "../context.ts";
import { ignorePattern, type WorkingTree } from "../git/worktree.ts";
import { BUILT_IN_PROFILES } from "../harness/catalog.ts";
import { configFiles, hookFiles, locate, routerFiles, type Site } from "../harness/locations.ts";
import type { Boundary } from "../install/boundary.ts";
import type { BlockEntry } from "../install/desired.ts";
import { blockBodies } from "../install/editors/blocks.ts";
import { listKeys } from "../install/editors/edit.ts";
import { sourceOf } from "../install/editors/text.ts";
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

type IgnoreBlock = readonly [id: string, lines: readonly string[]];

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
  const planBlocks = (path: string, given: readonly IgnoreBlock[]): ConfigEdit => {
    const blocks = [...new Map(given)];
    const block = (id: string, text = ""): { bundle: string; entry: BlockEntry } => ({
      bundle: BLOCK,
      entry: { format: "gitignore", id, text },
    });
    const wanted = blocks.flatMap(([id, lines]) =>
      lines.length > 0 ? [block(id, [...new Set(lines)].sort().join("\n"))] : [],
    );
    return planConfig({
      path,
      wanted,
      owned: blocks.map(([id]) => block(id)),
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
    planBlocks(boundary.follow(join(root, name)), [[BLOCK, isNeeded ? linesFor(name) : []]]),
  );

  const personal = personalFiles(desired, context).map((file) => boundary.follow(file));
  const committed = configsOf(vendor, boundary);
  const all = [...edits, ...harnessEdits];
  // git overwrites an ignored file without a word, so one that people edit is never hidden.
  const configs = [...configsOf(local, boundary)].filter((path) => {
    const edit = edits.find((one) => one.path === path);
    const weMadeIt = (edit ? edit.traceAfter : local.traces.get(path))?.file === true;
    return weMadeIt && !committed.has(path) && (personal.includes(path) || isNamedAfterUs(path));
  });

  const patterns = [...folders, ...unvendored("files"), ...configs].map((path) => ignorePattern(tree.top, path));
  const gone = blocksOfLostWorktrees(tree);
  const others = blocksThatHideConfig(tree, context).filter(([id]) => !gone.includes(id));
  const exclude = planBlocks(tree.excludeFile, [
    ...gone.map((id) => [id, []] as const),
    ...others,
    [blockOf(tree, root), patterns],
  ]);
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

function isNamedAfterUs(path: string): boolean {
  return basename(path).includes("skilloci");
}

/**
 * Earlier releases hid config files, and one working tree's block hides a path in all of them.
 * Gives each block that still does, without those lines.
 */
function blocksThatHideConfig({ excludeFile, top }: WorkingTree, context: Context): IgnoreBlock[] {
  const shared = BUILT_IN_PROFILES.flatMap((profile) => {
    const site = { profile, scope: "project", project: top, context } as const;
    const personal = personalFilesAt(site);
    const files = configFiles(profile, "project", top, context).map(({ file }) => file);
    return [...files, ...(profile.ignoreFile ? [join(top, profile.ignoreFile)] : [])]
      .filter((file) => !personal.includes(file) && !isNamedAfterUs(file))
      .map((file) => ignorePattern(top, file));
  });
  return [...blockBodies({ ...sourceOf(readIfPresent(excludeFile), excludeFile), format: "gitignore" })].flatMap(
    ([id, body]): IgnoreBlock[] => {
      const lines = body.split(/\r?\n/).filter(Boolean);
      const kept = lines.filter((line) => !shared.some((pattern) => line.endsWith(pattern)));
      return id.startsWith(BLOCK) && kept.length < lines.length ? [[id, kept]] : [];
    },
  );
}

function pathsOf({ bundles }: Receipt, kind: "folders" | "files"): string[] {
  return [...bundles.values()].flatMap((claims) => [...claims[kind].keys()]);
}

function configsOf({ bundles }: Receipt, boundary: Boundary): Set<string> {
  return new Set([...bundles.values()].flatMap(({ entries }) => entries.map(({ file }) => boundary.follow(file))));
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
    personalFilesAt({ profile, scope: "project", project: workspace.root, context }),
  );
}

function personalFilesAt(site: Site): string[] {
  const { profile } = site;
  return [...hookFiles(profile), ...routerFiles(profile), ...(profile.mcpServers?.files ?? [])].flatMap(
    ({ path, personal }) => (personal && locate(path, site)) || [],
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
