import { posix } from "node:path";
import { canonicalJson } from "../bundle/config.ts";
import { misshapen } from "../bundle/hook-dialects/manifest.ts";
import { nameAt } from "../bundle/pins/exact.ts";
import { type DependencyPin, dependencyPinSchema, type NpmPackage, type NpmPin } from "../bundle/pins.ts";
import { digestOf } from "../support/digest.ts";
import { validate } from "../support/validate.ts";
import { defined, isRecord, sortedRecord, unlessEmpty } from "../support/values.ts";
import { lockedPackages, NPM_LOCKS, UNREAD_LOCKS } from "./dialects/npm-locks.ts";
import { readDeclaration } from "./dialects/plugin.ts";
import { attempt, type Finding, finding } from "./findings.ts";
import type { ScriptMention } from "./mentions.ts";
import { type Programs, templatesOf } from "./programs.ts";
import type { Tree } from "./tree.ts";

type Fields = Readonly<Record<string, unknown>>;

const KEPT_FIELDS = ["name", "version", "integrity", "bin", "os", "cpu", "libc", "inBundle", "bundleDependencies"];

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
    const present = (names: readonly string[]): string | undefined =>
      names.map((name) => posix.join(folder, name)).find((path) => packed.has(path));
    const [manifest, lock] = [present(["package.json"]), present([...NPM_LOCKS, ...UNREAD_LOCKS])];
    if (!manifest || !lock) return [];
    // The scripts may be built so that they need none of it, so this stops nothing.
    const problems: Finding[] = [];
    const pin = attempt(problems, lock, () => pinOf(folder, readDeclaration(packed, manifest).fields, lock, packed));
    for (const { message } of problems)
      findings.push(finding("dependencies", lock, `${message}, so its npm dependencies are not installed`));
    return pin ?? [];
  });
}

function pinOf(folder: string, manifest: Fields, file: string, tree: Tree): DependencyPin | undefined {
  if (namesIn(manifest.dependencies).length + namesIn(manifest.optionalDependencies).length === 0) return undefined;
  if (!NPM_LOCKS.includes(posix.basename(file))) throw misshapen(file, "only npm's lockfiles and bun.lock are read");
  const locked = lockedPackages(readDeclaration(tree, file));
  const lacking = namesIn(manifest.dependencies).find((name) => !Object.hasOwn(locked, `node_modules/${name}`));
  if (lacking) throw misshapen(file, `it does not lock ${lacking}`);

  const top = { dependencies: manifest.dependencies, optionalDependencies: manifest.optionalDependencies };
  const needs = (at: string, kinds: readonly string[]): [name: string, folder: string][] =>
    kinds
      .flatMap((kind) => namesIn(Reflect.get(locked[at] ?? top, kind)))
      .flatMap((name) => nearest(locked, at, name).map((found): [string, string] => [name, found]));
  const reached = (...kinds: string[]): Set<string> => {
    const folders = new Set([""]);
    for (const at of folders) for (const [, found] of needs(at, kinds)) folders.add(found);
    return folders;
  };
  const required = reached("dependencies", "peerDependencies");
  const packages = [...reached("dependencies", "peerDependencies", "optionalDependencies")].slice(1).map((at) => {
    // The lockfile alone fixes the tree, whatever `overrides` or peer settings led to it.
    const any = (...kinds: string[]) => unlessEmpty(sortedRecord(needs(at, kinds).map(([name]) => [name, "*"])));
    const edges = {
      dependencies: any("dependencies", "peerDependencies"),
      optionalDependencies: any("optionalDependencies"),
    };
    return [
      at,
      defined({ ...essentialsOf(at, locked[at] ?? {}, file), ...edges, optional: !required.has(at) || undefined }),
    ] as const;
  });
  const roots = [...new Set(needs("", Object.keys(top)).map(([name]) => name))].sort();
  const code: NpmPin = {
    kind: "npm",
    declaration: digestOf(canonicalJson(roots)),
    roots,
    packages: sortedRecord(packages),
  };
  return validate(dependencyPinSchema, { folder, code }, { what: file });
}

/** Where Node finds a package from the one at a folder. */
function nearest(locked: Readonly<Record<string, NpmPackage>>, at: string, name: string): string[] {
  const folder = posix.join(at, "node_modules", name);
  if (Object.hasOwn(locked, folder)) return [folder];
  return at === "" ? [] : nearest(locked, at.slice(0, Math.max(at.lastIndexOf("/node_modules/"), 0)), name);
}

function essentialsOf(at: string, entry: NpmPackage, file: string): NpmPackage {
  const { resolved, integrity, inBundle, version } = entry;
  const name = nameAt(at, entry);
  if (!inBundle && !(integrity && /^(https?:|$)/.test(resolved ?? ""))) throw misshapen(file, `no hash fixes ${name}`);
  // Without its address, a registry's package comes from each user's own mirror.
  const isInRegistry =
    resolved?.replace(/[?#].*/, "").endsWith(`${name.replace(/^.*\//, "")}-${version}.tgz`) && resolved.includes("/-/");
  const kept = Object.entries(entry).filter(([field]) => KEPT_FIELDS.includes(field));
  return defined({ ...Object.fromEntries(kept), resolved: isInRegistry ? undefined : resolved });
}

function namesIn(table: unknown): string[] {
  return isRecord(table) ? Object.keys(table) : [];
}
