import { readFileSync, readlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { SMALL_FILE_BYTES } from "../bundle/content.ts";
import { collisions } from "../bundle/paths.ts";
import { sha256 } from "../support/digest.ts";
import type { FileContent } from "./desired.ts";
import { type Difference, isConflict, type Problem } from "./difference.ts";
import { fingerprintOf, hashOf, isDebris, type Observation, type ObservedFile, observe } from "./observe.ts";
import type { ReadAhead } from "./read-ahead.ts";

/** A folder, link or single file that we replace whole. A single file's one item has the name "". */
export interface ManagedPath {
  readonly path: string;
  readonly bundle: string;
  /** The items that it should hold, or the target that it should link to. Undefined: it should go. */
  readonly wanted: ReadonlyMap<string, FileContent> | string | undefined;
  /** What each receipt says that we put there. */
  readonly owned: readonly (Readonly<Record<string, string>> | string)[];
  /** Another installer's, which is backed up and replaced whatever it holds. */
  readonly isTakenOver?: boolean;
}

export interface Replacement extends ManagedPath {
  readonly fingerprint: string;
  /** Files that the user added, which move into the new folder. */
  readonly carried: readonly string[];
  /** Whether what stands there holds something of the user's. */
  readonly backUp: boolean;
}

export interface PlaceRules {
  readonly force: boolean;
  /** False where the file system has no executable bit. */
  readonly modes: boolean;
  readonly readAhead?: ReadAhead;
}

export function planPlace(
  place: ManagedPath,
  rules: PlaceRules,
): { differences: Difference[]; replacement?: Replacement } {
  if (!place.isTakenOver && typeof place.wanted === "object" && rules.readAhead?.held(place.path, place.wanted))
    return { differences: [] };
  const observation = observe(place.path);
  if (place.isTakenOver && observation.kind !== "absent") {
    const { bundle, path, wanted } = place;
    return {
      differences: [{ bundle, path, problem: wanted === undefined ? "stale" : "outdated" }],
      replacement: { ...place, fingerprint: fingerprintOf(observation), carried: [], backUp: true },
    };
  }
  const problems = compare(place, observation, rules);
  const differences = Array.from(problems, ([name, problem]) => ({
    bundle: place.bundle,
    path: join(place.path, name),
    problem,
  }));
  const added = [...problems.keys()].filter((name) => problems.get(name) === "added");
  const harmless = ({ problem }: Difference): boolean => !rules.force && (problem === "added" || problem === "debris");
  const emptyFolderGoes = place.wanted === undefined && observation.kind === "folder" && added.length === 0;
  if (differences.every(harmless) && !emptyFolderGoes) return { differences };
  const backUp = differences.some(isConflict) || (rules.force && added.length > 0);
  return {
    differences,
    replacement: { ...place, fingerprint: fingerprintOf(observation), carried: rules.force ? [] : added, backUp },
  };
}

function compare(place: ManagedPath, { kind, items }: Observation, rules: PlaceRules): Map<string, Problem> {
  const { path, wanted, owned } = place;
  const whole = (problem: Problem | undefined): Map<string, Problem> => new Map(problem && [["", problem]]);
  const foreign = owned.length > 0 ? "modified" : "in-the-way";
  if (kind === "absent") return whole(wanted === undefined ? undefined : "missing");
  if (kind === "link") {
    const target = resolve(dirname(path), readlinkSync(path));
    if (target === wanted) return whole(undefined);
    return whole(owned.includes(target) ? (wanted ? "outdated" : "stale") : foreign);
  }

  const files = typeof wanted === "object" ? wanted : new Map<string, FileContent>();
  const problems = new Map<string, Problem>();
  for (const [name, seen] of items) {
    const hashes = owned.flatMap((claim) =>
      typeof claim === "object" && Object.hasOwn(claim, name) ? [claim[name]] : [],
    );
    const problem = compareItem(name, seen, files.get(name), hashes, rules);
    if (problem) problems.set(name, problem);
  }
  const missing = [...files.keys()].filter((name) => !items.has(name));
  const added = [...problems.keys()].filter((name) => problems.get(name) === "added");
  const needsRoom = typeof wanted === "string" || missing.length > 0;
  // A single file where a folder belongs, or the reverse; or a skill of the user's with our name.
  // A folder without SKILL.md is no skill. It is what a removal leaves of one to which the user added files.
  const isUsers = owned.length === 0 && items.has("SKILL.md");
  const occupied = kind === "file" || files.has("") || typeof wanted === "string" || isUsers;
  if (needsRoom && added.length > 0 && (occupied || collisions([...files.keys(), ...added]).length > 0))
    return whole(foreign);
  for (const name of typeof wanted === "string" ? [""] : missing)
    if (!problems.has(name)) problems.set(name, "missing");
  return problems;
}

function compareItem(
  name: string,
  seen: ObservedFile,
  wanted: FileContent | undefined,
  owned: readonly (string | undefined)[],
  rules: PlaceRules,
): Problem | undefined {
  if (!wanted && owned.length === 0) return isDebris(name) ? "debris" : "added";
  const hash = hashOf(seen);
  if (wanted && hash === wanted.sha256) {
    return rules.modes && Boolean(seen.stats.mode & 0o100) !== Boolean(wanted.executable) ? "mode" : undefined;
  }
  if (hash && owned.includes(hash)) return wanted ? "outdated" : "stale";
  if (
    hash &&
    seen.stats.size <= SMALL_FILE_BYTES &&
    lineEndingHashes(seen).some((other) => other === wanted?.sha256 || owned.includes(other))
  ) {
    return "line-endings";
  }
  return owned.length > 0 ? "modified" : "in-the-way";
}

function lineEndingHashes({ path }: ObservedFile): string[] {
  const text = readFileSync(path, "latin1");
  return ["\n", "\r\n"].map((ending) => sha256(Buffer.from(text.replace(/\r?\n/g, ending), "latin1")));
}
