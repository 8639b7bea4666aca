import { posix } from "node:path";
import { canonicalJson } from "../bundle/config.ts";
import { misshapen } from "../bundle/hook-dialects/manifest.ts";
import { LIMITS } from "../bundle/limits.ts";
import { type DependencyPin, dependencyPinSchema, type NpmPin } from "../bundle/pins.ts";
import { templatesOf } from "../bundle/placeholders.ts";
import { digestOf } from "../support/digest.ts";
import { isWithin } from "../support/files.ts";
import { validate } from "../support/validate.ts";
import { asText, defined, sortedRecord, unlessEmpty } from "../support/values.ts";
import type { PackageLock } from "./dialects/locks/lock.ts";
import { LOCK_FILES, readLock } from "./dialects/locks/read.ts";
import { readDeclaration } from "./dialects/plugin.ts";
import { attempt, type Finding, finding } from "./findings.ts";
import type { ScriptMention } from "./mentions.ts";
import { type DirectDependency, layOut, needsOf } from "./package-tree.ts";
import type { Programs } from "./programs.ts";
import type { Tree } from "./tree.ts";

type Link = [path: string, target: string];

const KINDS = ["dependencies", "optionalDependencies"];

/** The npm packages that hooks and servers need: those locked at the top, and above each script that they name. */
export function readDependencies(
  packed: Tree,
  { servers }: Programs,
  mentions: readonly ScriptMention[],
  findings: Finding[],
): DependencyPin[] {
  const startsAtTop = servers.some(({ server }) => templatesOf(server).some((text) => text.includes("${PLUGIN_ROOT}")));
  const paths = [...(startsAtTop ? ["."] : []), ...mentions.map(({ path }) => path)];
  if (!packed.files.some(({ path }) => /\.[cm]?[jt]sx?$/.test(path))) return [];
  const above = (path: string): string[] => (path === "." ? [path] : [path, ...above(posix.dirname(path))]);
  const folders = new Set(paths.flatMap((path) => (path.startsWith("/") ? [] : above(path))));
  return [...folders].sort().flatMap((folder) => {
    const name = LOCK_FILES.find((one) => packed.has(posix.join(folder, one)));
    if (!name || !packed.has(posix.join(folder, "package.json"))) return [];
    const scripts = paths.flatMap((path) => (isWithin(folder, path) ? posix.relative(`/${folder}`, `/${path}`) : []));
    // The scripts may be built so that they need none of it, so this stops nothing.
    const problems: Finding[] = [];
    const pin = attempt(problems, name, () => pinOf(folder, packed.subtree(folder), name, scripts));
    for (const { message } of problems)
      findings.push(
        finding("dependencies", posix.join(folder, name), `${message}, so its npm dependencies are not installed`),
      );
    return pin ?? [];
  });
}

/** The tree is that of the folder. */
function pinOf(folder: string, tree: Tree, file: string, scripts: readonly string[]): DependencyPin | undefined {
  const top = manifestIn(tree, ".");
  if (needsOf(top, KINDS).length === 0 && !top.workspaces && !tree.has("pnpm-workspace.yaml")) return undefined;
  const lock = readLock(tree, file);
  const used = usedWorkspaces(lock, tree, scripts);
  const workspaces = new Set([".", ...used.keys()]);
  const direct: (DirectDependency & { readonly path: string })[] = [];
  const links: Link[] = [];
  for (const workspace of workspaces) {
    for (const { name, range, isOptional } of needsOf(manifestIn(tree, workspace), KINDS)) {
      const [found, path] = [lock.find({ workspace }, name, range), posix.join(workspace, "node_modules", name)];
      if (!found && !isOptional) throw misshapen(file, `it does not lock ${name}`);
      if (!found) continue;
      if ("key" in found) direct.push({ name, key: found.key, isOptional, path });
      else if (tree.has(posix.join(found.workspace, "package.json"))) {
        workspaces.add(found.workspace);
        links.push([path, found.workspace]);
      } else throw misshapen(file, `no hash fixes ${name}, and it is not in the bundle`);
    }
  }
  if (direct.length + links.length + used.size === 0) return undefined;

  const { packages, folders } = layOut(lock, direct, workspaces.size === 1 && Boolean(lock.hasFolders), file);
  const roots = [...new Set(folders)].map((at) => at.slice("node_modules/".length)).sort();
  const code: NpmPin = { kind: "npm", declaration: digestOf(canonicalJson(roots)), roots, packages };
  const byName = [...used].flatMap(([workspace, name]): Link[] =>
    name && !packages[`node_modules/${name}`] ? [[`node_modules/${name}`, workspace]] : [],
  );
  const own = direct.flatMap(({ path }, index): Link[] =>
    path === folders[index] ? [] : [[path, folders[index] ?? ""]],
  );
  const all = unlessEmpty(sortedRecord([...new Map([...byName, ...links, ...own])]));
  return validate(dependencyPinSchema, defined({ folder, code, links: all }), { what: file });
}

/** With their names: those that hold one of the scripts, or that a script names. The rest may be a whole website. */
function usedWorkspaces(lock: PackageLock, tree: Tree, scripts: readonly string[]): Map<string, string | undefined> {
  const candidates = lock.workspaces.filter(
    (folder) =>
      folder !== "." && tree.has(`${folder}/package.json`) && !LOCK_FILES.some((one) => tree.has(`${folder}/${one}`)),
  );
  const readable = scripts.filter(
    (path) => candidates.length > 0 && (tree.get(path)?.size ?? Infinity) <= LIMITS.textBytes,
  );
  const texts = readable.map((path) => tree.read(path));
  return new Map(
    candidates.flatMap((folder) => {
      const name = asText(manifestIn(tree, folder).name);
      const words = [folder, ...(name ? [`"${name}"`, `'${name}'`, `"${name}/`, `'${name}/`] : [])];
      const isUsed =
        scripts.some((path) => isWithin(folder, path)) ||
        texts.some((text) => words.some((word) => text.includes(word)));
      return isUsed ? [[folder, name]] : [];
    }),
  );
}

function manifestIn(tree: Tree, folder: string): Readonly<Record<string, unknown>> {
  return readDeclaration(tree, posix.join(folder, "package.json")).fields;
}
