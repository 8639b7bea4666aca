// Runs at hook calls, so it reads the store's project records without validating them, and imports nothing heavy.
import { mkdirSync, readdirSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import type { Context } from "../context.ts";
import type { Usage } from "../store/projects.ts";
import { versionPath } from "../store/runtime.ts";
import type { Version } from "../store/versions.ts";

/** One bundle in one project, or in the global install. It comes from the user's store, never from a repository's files. */
export interface Install extends Pick<Usage, "key" | "repository" | "digest" | "linkedRoot"> {
  /** Holds the lockfile. */
  readonly folder: string;
  readonly scope: "project" | "user";
  /** As the lockfile names the bundle. */
  readonly name: string;
}

/**
 * The install that a launcher call belongs to. `id` is the code id or router text that the entry names, or a key.
 * A project's entry belongs to the nearest install around the session, whatever repositories lie in between.
 * Without `scope`, which a server's entry does not give, the global install comes after that.
 * Undefined where this user pulled nothing of the kind, as in a copy of a project.
 */
export function findInstall(id: string, scope: string | undefined, context: Context): Install | undefined {
  const installs = installsUsing(id, context);
  const global = installs.find((install) => install.scope === "user");
  if (scope === "user") return global;
  const projects = installs.filter((one) => one.scope === "project").sort((a, b) => b.folder.length - a.folder.length);
  const around = (start: string | undefined): Install | undefined => {
    const path = start && realPath(start) + sep;
    return projects.find(({ folder }) => path?.startsWith(join(folder, sep)));
  };
  // An agent may have left its project with `cd`.
  return around(context.cwd) ?? around(context.env.CLAUDE_PROJECT_DIR) ?? (scope === undefined ? global : undefined);
}

/**
 * The key of the bundle that a call belongs to, for its data, settings and grants. `name` is the signed name.
 * A session that outlasts an update, and a copy of a project, get the key under which that code was installed.
 */
export function callerKey(codeId: string, name: string, scope: string | undefined, context: Context): string {
  const install = findInstall(codeId, scope, context);
  if (install?.key) return install.key;
  const keys = install ? [] : orNone(() => Object.keys(readJson<Version>(versionPath(context, codeId)).keys));
  // An earlier release's install keeps its folder until the next pull.
  if (keys.length <= 1) return keys[0] ?? name;
  // Several repositories hold the very same code, so the install around the session decides.
  const around = keys.flatMap((key) => findInstall(key, scope, context) ?? []);
  return around.sort((a, b) => b.folder.length - a.folder.length)[0]?.key ?? `${name}_${codeId.slice(0, 24)}`;
}

/** A folder's time moves in steps, so an answer that is found this soon after a change could miss the next one. */
const SETTLED_MS = 2500;

/** Reading every project's record at every call would be slow, so the answer is kept until a record changes. */
function installsUsing(id: string, context: Context): Install[] {
  const projectsFolder = join(context.dirs.store, "projects");
  const changed = statSync(projectsFolder, { throwIfNoEntry: false })?.ctimeMs;
  if (changed === undefined || !/^\w[\w.-]*$/.test(id)) return [];
  const file = join(context.dirs.store, "callers", id);
  const [saved] = orNone(() => [readJson<{ changed: number; installs: Install[] }>(file)]);
  if (saved?.changed === changed) return saved.installs;
  const isSettled = Date.now() - changed > SETTLED_MS;
  const installs = readInstalls(id, projectsFolder, context);
  try {
    if (isSettled) {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, JSON.stringify({ changed, installs }));
    }
  } catch {
    // With a read-only home, each call looks again.
  }
  return installs;
}

function readJson<Value>(file: string): Value {
  return JSON.parse(readFileSync(file, "utf8")) as Value;
}

function readInstalls(id: string, projectsFolder: string, { dirs }: Context): Install[] {
  const globalFolder = realPath(dirs.config);
  return orNone(() => readdirSync(projectsFolder)).flatMap((file) =>
    orNone(() => {
      const text = file.endsWith(".json") ? readFileSync(join(projectsFolder, file), "utf8") : "";
      if (!text.includes(id)) return [];
      const { folder, bundles } = JSON.parse(text) as { folder: string; bundles: Record<string, Usage> };
      const scope = folder === globalFolder ? "user" : "project";
      return Object.entries(bundles)
        .filter(([, { uses, key }]) => key === id || uses.includes(`code/${id}`) || uses.includes(`blobs/${id}`))
        .map(
          ([name, { key, repository, digest, linkedRoot }]): Install => ({
            folder,
            scope,
            name,
            key,
            repository,
            digest,
            linkedRoot,
          }),
        );
    }),
  );
}

/** A damaged record counts as absent, since `pull` writes it again. */
function orNone<Item>(read: () => Item[]): Item[] {
  try {
    return read();
  } catch {
    return [];
  }
}

function realPath(path: string): string {
  return orNone(() => [realpathSync.native(path)])[0] ?? path;
}
