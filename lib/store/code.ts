import { randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join, posix, relative, sep } from "node:path";
import type { Capability } from "../bundle/capabilities/model.ts";
import { canonicalJson } from "../bundle/config.ts";
import type { Content } from "../bundle/content.ts";
import type { BundleIndex } from "../bundle/model.ts";
import { filesUnder } from "../bundle/paths.ts";
import { isLimitedByLauncher } from "../bundle/server-options.ts";
import { isBridged } from "../bundle/settings.ts";
import type { Context } from "../context.ts";
import { hasCode } from "../errors.ts";
import { backUp } from "../install/backup.ts";
import type { FileContent } from "../install/desired.ts";
import type { Difference } from "../install/difference.ts";
import { type ManagedPath, planPlace } from "../install/plan-place.ts";
import { stagePlaces } from "../install/stage.ts";
import { copyExactly } from "../support/copy.ts";
import { sha256 } from "../support/digest.ts";
import { move, removeTree } from "../support/files.ts";
import { codeFolder, type LaunchRecord } from "./runtime.ts";

/** What frontmatter starts is taken from `capabilities`, which were read from the files. */
export function runsCode({ components }: BundleIndex, capabilities: readonly Capability[] = []): boolean {
  const { hooks, mcpServers, settings } = components;
  const inFrontmatter = capabilities.some(
    ({ kind, part = "" }) => (kind === "hook" || kind === "server") && /^(skill|command|agent):/.test(part),
  );
  return (
    hooks.length > 0 ||
    inFrontmatter ||
    Object.values(mcpServers).some(
      (one) => one.type === "stdio" || isBridged(one, settings) || isLimitedByLauncher(one),
    )
  );
}

/** The store folder that `skilloci run` starts a bundle's hooks and servers from. */
export function codePlace(
  context: Context,
  name: string,
  codeId: string,
  bundle: BundleIndex,
  linkedRoot?: string,
): ManagedPath {
  const { hooks, mcpServers, settings } = bundle.components;
  const record: LaunchRecord = { name: bundle.name, hooks, mcpServers, settings, pins: bundle.pins, linkedRoot };
  const bytes = Buffer.from(canonicalJson(record));
  // A working tree does not hold what the bundle took from other sources.
  const stored = linkedRoot
    ? Object.keys(bundle.origins ?? {}).flatMap((folder) => filesUnder(bundle.files, folder))
    : bundle.files;
  const wanted = new Map<string, FileContent>(
    stored.map((file) => [`tree/${file.path}`, { ...file, from: file.path }]),
  );
  wanted.set("launch.json", { size: bytes.length, sha256: sha256(bytes), from: bytes });
  const owned = Object.fromEntries(Array.from(wanted, ([path, file]) => [path, file.sha256]));
  return { path: codeFolder(context, codeId), bundle: name, wanted, owned: [owned] };
}

/** The hash of each file in the tree. */
export function signedFiles({ wanted }: ManagedPath): Record<string, string> {
  const files = typeof wanted === "object" ? [...wanted] : [];
  return Object.fromEntries(
    files.flatMap(([path, file]) => (path.startsWith("tree/") ? [[path.slice("tree/".length), file.sha256]] : [])),
  );
}

export function inspectCode(place: ManagedPath, context: Context): Difference[] {
  return compareCode(place, context).damage;
}

/** The code may add files beside itself, unless a runtime would load one in place of a signed file or of a library. */
function compareCode(place: ManagedPath, context: Context): { damage: Difference[]; written: string[] } {
  const { differences } = planPlace(place, { force: false, modes: context.platform !== "win32" });
  const result = { damage: [] as Difference[], written: [] as string[] };
  if (differences.length === 0) return result;
  const signed = Object.keys(signedFiles(place));
  const stemOf = (path: string): string => path.replace(/(\/index)?\.([cm]?js|json|node)$/, "");
  const modules = new Set(signed.filter((path) => stemOf(path) !== path).map(stemOf));
  const withPython = new Set(signed.filter((path) => path.endsWith(".py")).map((path) => posix.dirname(path)));
  const folders = new Set(signed.map((path) => posix.dirname(path)));
  const shadows = (path: string): boolean =>
    (!path.endsWith(".json") && modules.has(stemOf(path))) ||
    // The launcher tells Python to write no bytecode.
    (path.endsWith(".pyc") && folders.has(posix.dirname(path.replace("__pycache__/", "")))) ||
    (/\.(py|pyd|so)$/.test(path) && withPython.has(posix.dirname(path.replace(/\/(?=__init__\.)/, ""))));
  for (const found of differences) {
    const path = relative(join(place.path, "tree"), found.path).replaceAll(sep, "/");
    const isAdded = found.problem === "added" || (found.problem === "debris" && path.endsWith(".pyc"));
    if (isAdded && !path.startsWith("../") && !shadows(path)) result.written.push(path);
    else result.damage.push(isAdded ? { ...found, problem: "added" } : found);
  }
  return result;
}

/** Needs no lock: whoever renames first wins, and all of them hold the same bytes. */
export async function installCode(
  place: ManagedPath,
  content: Content,
  force: boolean,
  context: Context,
): Promise<void> {
  const damage = (): Difference[] => inspectCode(place, context).filter(({ problem }) => force || problem !== "debris");
  if (damage().length === 0) return;
  const scratch = join(context.dirs.store, "code", `.staging-${randomUUID()}`);
  const [staged, old] = [join(scratch, "new"), join(scratch, "old")];
  mkdirSync(join(staged, "tree"), { recursive: true });
  try {
    await stagePlaces([{ ...place, staged }], new Map([[place.bundle, content]]));
    const found = damage();
    if (found.length === 0) return;
    if (found.some(({ problem }) => problem === "modified" || problem === "added"))
      backUp(context, place.path, place.path);
    for (const path of compareCode(place, context).written)
      copyExactly(join(place.path, "tree", path), join(staged, "tree", path));
    if (found[0]?.path !== place.path || found[0].problem !== "missing") move(place.path, old);
    move(staged, place.path);
  } catch (error) {
    if (!hasCode(error, "ENOENT", "ENOTEMPTY", "EEXIST", "EPERM") || damage().length > 0) throw error;
  } finally {
    removeTree(scratch);
  }
}
