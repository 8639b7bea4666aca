// Runs at hook calls, so it reads the store's project records without validating them, and imports nothing heavy.
import { readdirSync, readFileSync, realpathSync } from "node:fs";
import { join, sep } from "node:path";
import type { Context } from "../context.ts";
import type { Usage } from "../store/projects.ts";

/** One bundle in one project, or in the global install. It comes from the user's store, never from a repository's files. */
export interface Install extends Pick<Usage, "repository" | "digest" | "linkedRoot"> {
  /** Holds the lockfile. */
  readonly folder: string;
  readonly scope: "project" | "user";
  /** As the lockfile names the bundle. */
  readonly name: string;
}

/**
 * The install that a launcher call belongs to. `id` is the code id or router text that the entry names.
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

function installsUsing(id: string, { dirs }: Context): Install[] {
  const projectsFolder = join(dirs.store, "projects");
  const globalFolder = realPath(dirs.config);
  return orNone(() => readdirSync(projectsFolder)).flatMap((file) =>
    orNone(() => {
      const text = file.endsWith(".json") ? readFileSync(join(projectsFolder, file), "utf8") : "";
      if (!text.includes(id)) return [];
      const { folder, bundles } = JSON.parse(text) as { folder: string; bundles: Record<string, Usage> };
      const scope = folder === globalFolder ? "user" : "project";
      return Object.entries(bundles)
        .filter(([, { uses }]) => uses.includes(`code/${id}`) || uses.includes(`blobs/${id}`))
        .map(
          ([name, { repository, digest, linkedRoot }]): Install => ({
            folder,
            scope,
            name,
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
