import { lstatSync } from "node:fs";
import { basename, dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { foldPath } from "../bundle/paths.ts";
import { SkillociError } from "../errors.ts";
import { realPathOf } from "../support/files.ts";
import type { Boundary } from "./boundary.ts";
import { type Claims, labelOf, slotOf } from "./claims.ts";
import type { Desired, DesiredEntry } from "./desired.ts";
import type { Difference } from "./difference.ts";
import type { Trace } from "./editors/trace.ts";
import type { Config, ConfigEdit } from "./plan-config.ts";
import { type ManagedPath, type PlaceRules, planPlace, type Replacement } from "./plan-place.ts";
import type { BundleEntry, Search } from "./strays.ts";

export interface PlanInput extends PlaceRules {
  /** By bundle. To remove a bundle, desire nothing for it. */
  readonly desired: ReadonlyMap<string, Desired>;
  /** Every receipt's claims. Those of a bundle that `desired` does not name are left alone. */
  readonly owned: readonly (readonly [bundle: string, claims: Claims])[];
  readonly traces: ReadonlyMap<string, Trace>;
  readonly boundary: Boundary;
  readonly searches?: readonly Search[];
  readonly takenOver?: TakenOver;
}

/** What another installer wrote, and the user has agreed to replace. It goes to the backups. */
export interface TakenOver {
  readonly paths: readonly string[];
  readonly entries: readonly DesiredEntry[];
}

export interface Plan {
  readonly differences: readonly Difference[];
  readonly replacements: readonly Replacement[];
  readonly edits: readonly ConfigEdit[];
  /** What already held the desired content without being ours, and now becomes ours. */
  readonly adopted: readonly string[];
}

/** Stands for a bundle's name, as the owner of what is taken over. */
const OTHER_INSTALLER = "another installer";

/** Compares what is desired with what we own and what is on disk. Writes nothing. */
export async function plan(input: PlanInput): Promise<Plan> {
  const places = placesOf(input).map((place) => ({ place, ...planPlace(place, input) }));
  input.readAhead?.end();
  const configs = configsOf(input);
  const edits = configs.length === 0 ? [] : configs.map((await import("./plan-config.ts")).planConfig);
  return {
    differences: [...places, ...edits].flatMap(({ differences }) => differences),
    replacements: places.flatMap(({ replacement }) => replacement ?? []),
    adopted: places.flatMap(({ place, replacement }) => (place.owned.length === 0 && !replacement ? [place.path] : [])),
    edits: edits.filter(({ differences }) => differences.length > 0),
  };
}

function placesOf({ desired, owned, boundary, takenOver }: PlanInput): ManagedPath[] {
  const places = new Map<string, ManagedPath>();
  for (const [bundle, { folders, files }] of desired) {
    const wishes = [
      ...folders.map(({ path, files, linkTo }) => ({ path, wanted: linkTo ?? files })),
      ...files.map((file) => ({ path: file.path, wanted: new Map([["", file]]) })),
    ];
    for (const { path, wanted } of wishes) {
      const place = { path: boundary.locate(path), bundle, wanted, owned: [] };
      const other = places.get(foldPath(place.path));
      if (!other) places.set(foldPath(place.path), place);
      else if (other.path !== place.path || contentKey(other) !== contentKey(place))
        throw clash(other.bundle, bundle, path, skillAt(place));
    }
  }
  refuseNesting(places);

  const byPath = new Map(Array.from(places.values(), (place) => [place.path, place]));
  const keptByOthers = new Set<string>();
  for (const [bundle, { folders, files }] of owned) {
    for (const [claimed, claim] of [
      ...folders,
      ...Array.from(files, ([path, hash]) => [path, { "": hash }] as const),
    ]) {
      const path = desired.has(bundle) ? spelledAsWanted(boundary.locate(claimed), places) : claimed;
      const place = byPath.get(path) ?? { path, bundle, wanted: undefined, owned: [] };
      if (desired.has(bundle)) byPath.set(path, { ...place, owned: [...place.owned, claim] });
      else if (place.wanted !== undefined) throw clash(bundle, place.bundle, path, skillAt(place));
      else keptByOthers.add(realPathOf(dirname(path)) + basename(path));
    }
  }
  for (const path of takenOver?.paths.map((one) => boundary.locate(one)) ?? []) {
    const place = byPath.get(path) ?? { path, bundle: OTHER_INSTALLER, wanted: undefined, owned: [] };
    byPath.set(path, { ...place, isTakenOver: true });
  }
  return [...byPath.values()].filter(
    (place) => !keptByOthers.has(dirname(place.path) + basename(place.path)) && !isLinkToTwin(place, byPath),
  );
}

/** Where the file system ignores case, a skill that was renamed only in case is still one folder. */
function spelledAsWanted(path: string, places: ReadonlyMap<string, ManagedPath>): string {
  const wanted = places.get(foldPath(path))?.path ?? path;
  const inodeOf = (name: string): bigint | undefined => lstatSync(name, { throwIfNoEntry: false, bigint: true })?.ino;
  return wanted !== path && inodeOf(wanted) === inodeOf(path) ? wanted : path;
}

/** The user's own link from one harness's skill folder to another's copy of the same skill is honoured. */
function isLinkToTwin(place: ManagedPath, places: ReadonlyMap<string, ManagedPath>): boolean {
  if (place.isTakenOver || !lstatSync(place.path, { throwIfNoEntry: false })?.isSymbolicLink()) return false;
  const twin = places.get(realPathOf(place.path));
  return twin !== undefined && contentKey(twin) === contentKey(place);
}

function contentKey({ wanted }: ManagedPath): string | undefined {
  return typeof wanted === "object"
    ? JSON.stringify(Array.from(wanted, ([name, file]) => [name, file.sha256, file.executable]))
    : wanted;
}

function refuseNesting(places: ReadonlyMap<string, ManagedPath>): void {
  const checked = new Set<string>();
  for (const [key, place] of places) {
    for (let folder = dirname(key); !checked.has(folder); folder = dirname(folder)) {
      const outer = places.get(folder);
      if (outer) throw clash(outer.bundle, place.bundle, place.path);
      checked.add(folder);
    }
  }
}

type GrowingConfig = Config & { wanted: BundleEntry[]; owned: BundleEntry[]; searches: Search[] };

function configsOf({ desired, owned, traces, boundary, searches = [], takenOver }: PlanInput): Config[] {
  const others = owned.flatMap(([bundle, { entries }]) =>
    desired.has(bundle) ? [] : entries.map((entry) => ({ bundle, entry })),
  );
  const configs = new Map<string, GrowingConfig>();
  const configOf = ({ file }: { readonly file: string }): GrowingConfig => {
    const path = boundary.follow(file);
    const config = configs.get(path) ?? {
      path,
      wanted: [],
      owned: [],
      searches: [],
      kept: others,
      trace: traces.get(path),
    };
    configs.set(path, config);
    return config;
  };
  const heldByOther = (entry: DesiredEntry): BundleEntry | undefined =>
    others.find((other) => other.entry.file === entry.file && slotOf(other.entry) === slotOf(entry));

  for (const [bundle, { entries }] of desired) {
    for (const entry of entries) {
      const { wanted } = configOf(entry);
      const rival = wanted.find((other) => slotOf(other.entry) === slotOf(entry)) ?? heldByOther(entry);
      if (!rival) wanted.push({ bundle, entry });
      else if (!isDeepStrictEqual(valueOfEntry(rival.entry), valueOfEntry(entry)))
        throw clash(
          rival.bundle,
          bundle,
          `${labelOf(entry)} in ${entry.file}`,
          "at" in entry ? `server:${entry.at.at(-1)}` : undefined,
        );
    }
  }
  for (const [bundle, { entries }] of owned) {
    for (const entry of desired.has(bundle) ? entries : [])
      if (!heldByOther(entry)) configOf(entry).owned.push({ bundle, entry });
  }
  for (const entry of takenOver?.entries ?? []) {
    const config = configOf(entry);
    config.owned.push({ bundle: OTHER_INSTALLER, entry });
    configs.set(config.path, { ...config, isTakenOver: true });
  }
  for (const search of searches) configOf(search).searches.push(search);
  return [...configs.values()];
}

function valueOfEntry(entry: BundleEntry["entry"]): unknown {
  return "at" in entry ? entry.value : entry.text;
}

function skillAt({ path, wanted }: ManagedPath): string | undefined {
  return typeof wanted === "string" || wanted?.has("SKILL.md") ? `skill:${basename(path)}` : undefined;
}

function clash(first: string, second: string, what: string, part = "KIND:NAME"): SkillociError {
  if (first === second) {
    return new SkillociError("conflict", `${first} has two different things for ${what}`, {
      hint: "Install it for one of these harnesses at a time, and tell its publisher.",
    });
  }
  return new SkillociError("conflict", `${first} and ${second} both provide ${what}`, {
    advice: (command) =>
      `Leave it out of one with ${command("pull", `REF --exclude ${part}`)} or --skill, or run ${command("remove", first)}.`,
  });
}
