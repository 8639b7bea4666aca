// Brings the lists of places together for one part, as real paths.
import { basename, dirname } from "node:path";
import type { Context } from "../../context.ts";
import type { WorkingTree } from "../../git/worktree.ts";
import { besideOwnScript } from "../../support/runtime.ts";
import { ELSEWHERE, harnessPlaces } from "./harness-places.ts";
import { literal } from "./landstrip.ts";
import type { ConfinedPart } from "./part.ts";
import { allBut, below, isUnder, kindOf, real } from "./paths.ts";
import { credentials, gitStartUpFiles, programFolders, projectStartUpFiles, startUpFiles } from "./places.ts";

export interface Protected {
  /** Not to be read or written, unless a grant names them. */
  readonly credentials: readonly string[];
  /** Not to be written, unless a grant names them. */
  readonly runLater: readonly string[];
  readonly harnessFolders: readonly string[];
  /** skilloci's own secrets, and other bundles' data. No grant opens these. */
  readonly ownSecrets: readonly string[];
  /** skilloci's own files. No grant opens these. */
  readonly own: readonly string[];
  readonly patterns: readonly string[];
}

/** What skilloci would read there if it appeared. */
const OWN_NAMES = `policy.yaml policy.yml policy.json config.yaml skilloci.lock harnesses grants follow bin store`;

export function protectedPlaces(part: ConfinedPart, tree: WorkingTree | undefined, context: Context): Protected {
  const { dirs } = context;
  const [home, project, data] = [real(context.home), real(part.project), real(part.data)];
  const [state, config, allData] = [real(dirname(dirs.store)), real(dirs.config), real(dirs.data)];
  const projects = [...new Set([project, tree?.top ?? project])];
  const harness = harnessPlaces(projects, { ...context, home });
  const resolved = inRealFolders();
  // A folder such as the home may be on PATH, or in a variable. To close it would close the part's own work.
  const narrow = (paths: readonly string[]): string[] =>
    resolved(paths).filter((path) => ![home, project, data].some((needed) => isUnder(needed, path)));
  const visible = `${literal(home)}/[0-9A-Za-z]*/**`;
  return {
    credentials: narrow([...credentials({ ...context, home }), ...harness.logins]),
    runLater: narrow([
      ...startUpFiles({ ...context, home }),
      ...programFolders(context),
      ...projects.flatMap(projectStartUpFiles),
      ...(tree ? gitStartUpFiles(tree, context) : []),
      ...harness.config,
    ]),
    harnessFolders: narrow(harness.folders),
    ownSecrets: [...below(state, "settings backups"), `${config}/signing`, ...allBut(allData, [data])],
    own: [
      ...allBut(state, [data]),
      ...narrow([
        ...below(state, OWN_NAMES),
        ...[config, dirs.cache, dirs.machineConfig, process.execPath, besideOwnScript(".") ?? process.execPath],
        ...projects.flatMap((folder) => below(folder, "skilloci.lock .skilloci skilloci.patches")),
      ]),
    ],
    patterns: [
      ...[state, allData].map((folder) => `${literal(folder)}/*`),
      "/**/.git/hooks/*",
      ...[".git/config", ...ELSEWHERE].map((name) => `${visible}/${name}`),
    ],
  };
}

/** Resolves each path's folder, and adds the target of a path that is itself a link, as dotfiles often are. */
function inRealFolders(): (paths: readonly string[]) => string[] {
  const folders = new Map<string, string | undefined>();
  const one = (path: string): string[] => {
    const folder = dirname(path);
    if (!folders.has(folder)) folders.set(folder, real(folder));
    const placed = `${folders.get(folder)?.replace(/^\/$/, "")}/${basename(path)}`;
    return kindOf(placed) === "link" ? [placed, real(placed)] : [placed];
  };
  return (paths) => [...new Set(paths.flatMap(one))];
}
