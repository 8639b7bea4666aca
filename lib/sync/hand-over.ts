import { chmodSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Context } from "../context.ts";
import { changesIn } from "../store/changed.ts";
import { signedFiles } from "../store/code.ts";
import { migrateData } from "../store/data.ts";
import { takeLease } from "../store/lease.ts";
import type { ProjectRecord, Usage } from "../store/projects.ts";
import { lastVersionOf, noteVersion } from "../store/versions.ts";
import { carryData } from "../store/written.ts";
import type { DesiredState } from "./compare.ts";
import type { RenderedBundle } from "./render.ts";

const CODE_FOLDERS = ["code/", "servers/"];

/** Gives each bundle's new version what the earlier one saved. The new code is in the store already. */
export function handOver({ install, state, workspace }: DesiredState, after: ProjectRecord, context: Context): void {
  if (install.some(({ code }) => code)) for (const kind of CODE_FOLDERS) closeToOthers(join(context.dirs.store, kind));
  for (const rendered of install) {
    const { name, key, bundle } = rendered;
    const before = state.project.bundles.get(name);
    const wasInstalled = before !== undefined && before.key === undefined;
    if (before?.key !== key)
      migrateData({ name: bundle.name, key, projectFolder: workspace.folder, wasInstalled }, context);
    // Another repository's bundle of this name gets nothing.
    const isSame = before !== undefined && (before.key ?? key) === key;
    moveVersion(rendered, isSame ? before : undefined, after.bundles.get(name)?.uses ?? [], context);
  }
}

/** Code may save anything beside itself. */
function closeToOthers(folder: string): void {
  const stats = statSync(folder, { throwIfNoEntry: false });
  if (stats && stats.mode & 0o077 && stats.uid === process.getuid?.()) chmodSync(folder, 0o700);
}

function moveVersion(
  { key, code, bundle }: RenderedBundle,
  before: Usage | undefined,
  uses: readonly string[],
  context: Context,
): void {
  if (!code) return;
  const codeId = basename(code.path);
  const moved = !before?.uses.includes(`code/${codeId}`);
  const earlier = !moved ? [] : (before?.uses ?? lastVersionOf(context, key)?.uses ?? []);
  noteVersion(context, codeId, { key, uses, files: signedFiles(code), moved: false });
  for (const kind of CODE_FOLDERS) {
    const only = (some: readonly string[], others: readonly string[]): string[] =>
      some.filter((path) => path.startsWith(kind) && !others.includes(path));
    const changesAt = (path: string) => changesIn(join(context.dirs.store, path), context);
    for (const from of only(earlier, uses).map(changesAt))
      for (const to of from.data.length > 0 ? only(uses, earlier) : []) carryData(from, changesAt(to), context);
  }
  if (!moved) return;
  noteVersion(context, codeId, { key, uses, moved });
  for (const id of before?.uses.filter((path) => path.startsWith("code/")).map((path) => basename(path)) ?? []) {
    noteVersion(context, id, { key, uses: before?.uses ?? [], moved: false });
    // A session that is open has the old entries, and a guard without its code denies everything.
    if (bundle.components.hooks.some(({ required }) => required)) takeLease(id, "session", context);
  }
}
