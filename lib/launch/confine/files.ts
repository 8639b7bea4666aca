// Which files one part may read and write: the sandbox's rules, and the answer to what those rules hold back.
import { basename, dirname, isAbsolute, resolve } from "node:path";
import type { Access } from "../../bundle/access.ts";
import type { Context } from "../../context.ts";
import { HARNESS_CONFIG, HARNESS_RUNS } from "./harness-places.ts";
import { besideOwnCode } from "./own-code.ts";
import type { ConfinedPart } from "./part.ts";
import { isUnder, isUnderAny, real, statOf } from "./paths.ts";
import { GIT_RUNS } from "./places.ts";
import { protectedPlaces } from "./protected.ts";
import { DEVICES, runtimeFolders } from "./runtime-folders.ts";
import type { Request, Rules } from "./sandbox.ts";

export interface FileAccess {
  readonly rules: Omit<Rules, "network">;
  allows(request: Request): boolean;
  /** The path whose grant would allow it, if any does. */
  grantFor(request: Request): string | undefined;
}

const PROCESS_SECRETS = /^\/proc\/(\d+)\/(task\/\d+\/)?(environ|mem)$/;
const LOG = /\.(log|jsonl)$/;

/** `granted` is what the part declares together with what the user allowed. `temp` is given for a part that declares. */
export function fileAccess(
  part: ConfinedPart,
  granted: Access,
  program: string,
  temp: string | undefined,
  context: Context,
): FileAccess {
  const places = protectedPlaces(part, context);
  const writes = pathsOf(granted.write, part, context);
  const reads = [...writes, ...pathsOf(granted.read, part, context), ...pathsOf(part.given, part, context)];
  // A grant opens a protected place only by naming it, so the whole home never includes ~/.ssh.
  const unless = (grants: readonly string[], paths: readonly string[]): string[] =>
    grants.length === 0 ? [...paths] : paths.filter((path) => !grants.includes(real(path)));
  const isNamed = (path: string, grants: readonly string[], closed: readonly string[]): boolean =>
    grants.some((grant) => isUnder(path, grant) && closed.every((one) => !isUnder(path, one) || isUnder(grant, one)));

  const secret = unless(reads, places.credentials);
  const harnessFolders = unless(writes, places.harnessFolders.filter(statOf));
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
  const byName = new Set(guarded.filter((path) => /\/\.[\w.-]+$/.test(path) && sealed.includes(path) && !statOf(path)));
  // A hook is over before a login could appear.
  const isThere = (path: string): unknown => statOf(part.part.startsWith("hook:") ? path : dirname(path));
  const isBesideCode = temp ? () => false : besideOwnCode(part.code, context);

  const mayRead = ({ target, pid }: Request): boolean => {
    if (isUnder(target, "/proc")) return [undefined, String(pid)].includes(PROCESS_SECRETS.exec(target)?.[1]);
    return !isUnderAny(target, places.ownSecrets) && isNamed(target, reads, secret);
  };
  const mayWrite = ({ target, effect, pid }: Request): boolean => {
    if (effect === "move") return false;
    if (isUnder(target, "/proc")) return isUnder(target, `/proc/${pid}`);
    if (isUnderAny(target, scratch) || isBesideCode(target)) return true;
    if (isOwn(target) || !isUnderAny(target, write)) return false;
    // A link in place of a missing folder would lead to files of the part's choosing.
    if (effect === "link" && closed.some((path) => isUnder(path, target))) return false;
    if (isUnderAny(target, guarded))
      return (
        isNamed(target, writes, guarded) || (LOG.test(target) && !effect && !isUnderAny(target, places.credentials))
      );
    const harness = harnessFolders.find((folder) => isUnder(target, folder));
    if (harness && HARNESS_CONFIG.test(target.slice(harness.length))) return isNamed(target, writes, [harness]);
    const runsLater = (GIT_RUNS.test(target) || HARNESS_RUNS.test(target)) && !target.includes("/node_modules/");
    return !runsLater || writes.includes(target);
  };
  const ownFolders = [dirname(context.dirs.store), context.dirs.config];
  const isOwn = (path: string): boolean => isUnderAny(path, own) || isUnderAny(path, ownFolders.map(real));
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
      pinned: [...new Set([...scratch, ...[...sealed, ...hidden.filter(statOf)].map((path) => dirname(path))])].filter(
        (folder) => folder !== "/" && overlaps(folder, write),
      ),
    },
    allows: (request) => (request.kind === "read" ? mayRead(request) : mayWrite(request)),
    grantFor({ kind, target, effect }) {
      if (isUnder(target, "/proc") || (kind === "read" ? isUnderAny(target, places.ownSecrets) : isOwn(target)))
        return undefined;
      if (kind === "read") return target;
      // Only a grant of the whole place lifts the rule, and a rename needs that.
      const place = [...guarded, ...harnessFolders].find((one) => isUnder(target, one));
      if (effect === "move") return place ?? (isUnderAny(target, write) ? undefined : dirname(target));
      return target;
    },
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
    if (!exists.has(folder))
      exists.set(folder, statOf(folder) !== undefined || scratch.some((one) => isUnder(one, folder)));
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
