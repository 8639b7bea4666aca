// Works out which files one part may read and write. It looks at the disk only through paths.ts, so that it can be kept.
import { basename, dirname, isAbsolute, resolve } from "node:path";
import type { Access } from "../../bundle/access.ts";
import type { Context } from "../../context.ts";
import type { WorkingTree } from "../../git/worktree.ts";
import type { ConfinedPart } from "./part.ts";
import { isUnder, isUnderAny, kindOf, real } from "./paths.ts";
import { protectedPlaces } from "./protected.ts";
import { DEVICES, runtimeFolders } from "./runtime-folders.ts";
import type { FileRules } from "./sandbox.ts";

export interface FileNeeds {
  readonly part: ConfinedPart;
  /** What the part declares together with what the user allowed. */
  readonly granted: Access;
  readonly program: string;
  /** Given for a part that declares. */
  readonly temp?: string;
  readonly tree?: WorkingTree;
}

type Paths = readonly string[];

/** All is resolved before the part starts, so no link that it makes can widen a grant. */
export interface FilePlan {
  readonly rules: FileRules;
  /** What grants name. */
  readonly reads: Paths;
  readonly writes: Paths;
  readonly scratch: Paths;
  readonly credentials: Paths;
  readonly ownSecrets: Paths;
  readonly own: Paths;
  /** The protected places that no grant names: not to be read, not to be written, and those that hold a harness's config. */
  readonly secret: Paths;
  readonly guarded: Paths;
  readonly harnessFolders: Paths;
  /** The protected places within `rules.write`. */
  readonly closed: Paths;
}

export function planFiles({ part, granted, program, temp, tree }: FileNeeds, context: Context): FilePlan {
  const places = protectedPlaces(part, tree, context);
  const writes = pathsOf(granted.write, part, context);
  const reads = [...writes, ...pathsOf(granted.read, part, context), ...pathsOf(part.given, part, context)];
  // A grant opens a protected place only by naming it, so the whole home never includes ~/.ssh.
  const unless = (grants: readonly string[], paths: readonly string[]): string[] =>
    grants.length === 0 ? [...paths] : paths.filter((path) => !grants.includes(real(path)));

  const secret = unless(reads, places.credentials);
  const harnessFolders = unless(writes, places.harnessFolders.filter(kindOf));
  const unused = places.harnessFolders.filter((folder) => !harnessFolders.includes(folder));
  const guarded = unless(writes, [...places.credentials, ...places.runLater, ...unused]);
  const own = [...places.own, ...places.ownSecrets];
  const scratch = [real(part.data), ...(temp ? [temp] : [])];
  const write = temp ? [...scratch, ...DEVICES, ...writes] : ["/"];
  const hidden = [...secret, ...places.ownSecrets];
  const wanted = temp ? [...runtimeFolders(part, program, context), ...part.code.map(real), ...write, ...reads] : ["/"];
  // The sandbox would drop a hidden folder altogether for a readable path inside it.
  const read = [...new Set(wanted)].filter((path) => !isUnderAny(path, hidden) && !isUnder(path, "/proc"));
  const closed = [...guarded, ...harnessFolders, ...own].filter((path) => overlaps(path, write));
  const sealed = outermost(closed.map(firstMissing(scratch)));
  // The sandbox is slow to resolve a hundred paths. No link can lead to one that is missing, so its name is enough.
  const byName = new Set(guarded.filter((path) => /\/\.[\w.-]+$/.test(path) && sealed.includes(path) && !kindOf(path)));
  // A hook is over before a login could appear.
  const isThere = (path: string): unknown => kindOf(part.part.startsWith("hook:") ? path : dirname(path));
  return {
    rules: {
      read,
      hidden: [...hidden.filter((path) => overlaps(path, read) && isThere(path)), "/proc"],
      write,
      sealed: [...sealed.filter((path) => !byName.has(path)), "/proc"],
      patterns: [
        ...(temp && writes.length === 0 ? [] : places.patterns),
        ...new Set([...byName].map((path) => `/**/${basename(path)}`)),
      ],
      pinned: [...new Set([...scratch, ...[...sealed, ...hidden.filter(kindOf)].map((path) => dirname(path))])].filter(
        (folder) => folder !== "/" && overlaps(folder, write),
      ),
    },
    ...{ reads, writes, scratch, secret, guarded, harnessFolders, closed },
    credentials: places.credentials,
    ownSecrets: places.ownSecrets,
    own: [...own, real(dirname(context.dirs.store)), real(context.dirs.config)],
  };
}

/** A path in the project must stay in it, since a cloned repository may hold a link to anywhere. */
function pathsOf(entries: readonly string[] = [], { project }: ConfinedPart, { home }: Context): string[] {
  return entries.flatMap((entry) => {
    if (isAbsolute(entry) || /^~(\/|$)/.test(entry)) return real(resolve(entry.replace(/^~/, () => home)));
    const path = real(resolve(project, entry));
    return isUnder(path, real(project)) ? path : [];
  });
}

function overlaps(path: string, folders: readonly string[]): boolean {
  return folders.some((folder) => isUnder(path, folder) || isUnder(folder, path));
}

/** A missing folder is sealed in place of all that it would hold, and each request below it is then judged by itself. */
function firstMissing(scratch: readonly string[]): (path: string) => string {
  const exists = new Map<string, boolean>();
  const first = (path: string): string => {
    const folder = dirname(path);
    if (!exists.has(folder)) exists.set(folder, kindOf(folder) !== "" || scratch.some((one) => isUnder(one, folder)));
    // Nothing runs from the cache folder, and most programs fill it by renaming, which cannot be judged.
    return exists.get(folder) || basename(folder) === ".cache" ? path : first(folder);
  };
  return first;
}

function outermost(paths: readonly string[]): string[] {
  const kept: string[] = [];
  for (const path of [...new Set(paths)].map((one) => `${one}/`).sort())
    if (!path.startsWith(`${kept.at(-1)}/`)) kept.push(path.slice(0, -1));
  return kept;
}
