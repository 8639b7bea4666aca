import { compareText } from "../support/json.ts";
import { type CapabilityChanges, compareCapabilities } from "./capabilities/compare.ts";
import { type Capabilities, withSigners } from "./capabilities/model.ts";
import type { BundleIndex, FileEntry, Prompt } from "./model.ts";
import { filesUnder, findFile } from "./paths.ts";

export interface DiffSide {
  readonly bundle: BundleIndex;
  readonly capabilities: Capabilities;
  readonly signers: readonly string[];
}

export interface BundleDiff {
  readonly before: { readonly name: string; readonly version?: string };
  readonly after: { readonly name: string; readonly version?: string };
  readonly capabilities: CapabilityChanges;
  readonly skills: readonly ComponentChange[];
  readonly commands: readonly ComponentChange[];
  readonly agents: readonly ComponentChange[];
  /** Files that belong to no skill, command or subagent. */
  readonly files: readonly FileChange[];
  /** Changes that no file need show, such as `tools.jq` or `adapters.ID`. */
  readonly settings: readonly SettingChange[];
}

export type ChangeKind = "added" | "changed" | "removed";

export interface ComponentChange {
  readonly name: string;
  readonly change: ChangeKind;
  readonly files: readonly FileChange[];
}

export interface FileChange {
  readonly path: string;
  readonly change: ChangeKind;
  /** The earlier path, when the component moved. */
  readonly from?: string;
  /** The new state of the executable bit, when it changed. */
  readonly executable?: boolean;
  /** Unified hunks, or a line that says why there are none. Only on request. */
  readonly patch?: string;
}

export interface SettingChange {
  readonly name: string;
  readonly change: ChangeKind;
  /** As JSON: the new value, or the one that was removed. */
  readonly value: string;
}

/** A component's files, by a key that survives a move. */
type Files = ReadonlyMap<string, FileEntry>;

export function diffBundles(before: DiffSide, after: DiffSide): BundleDiff {
  const [old, next] = [partsOf(before.bundle), partsOf(after.bundle)];
  return {
    before: { name: before.bundle.name, version: before.bundle.version },
    after: { name: after.bundle.name, version: after.bundle.version },
    capabilities: compareCapabilities(
      withSigners(before.capabilities, before.signers),
      withSigners(after.capabilities, after.signers),
    ),
    skills: diffComponents(old.skills, next.skills),
    commands: diffComponents(old.commands, next.commands),
    agents: diffComponents(old.agents, next.agents),
    files: diffFiles(old.others, next.others),
    settings: pair(old.settings, next.settings)
      .filter(({ was, now }) => was !== now)
      .map(({ key, change, was, now }) => ({ name: key, change, value: now ?? was ?? "" })),
  };
}

interface Parts extends Record<"skills" | "commands" | "agents", ReadonlyMap<string, Files>> {
  readonly others: Files;
  readonly settings: ReadonlyMap<string, string>;
}

function partsOf({ components, files }: BundleIndex): Parts {
  const others = new Map(files.map((file) => [file.path, file]));
  const claim = (entries: readonly FileEntry[], prefixLength: number): Files => {
    for (const { path } of entries) others.delete(path);
    return new Map(entries.map((entry) => [entry.path.slice(prefixLength), entry]));
  };
  const prompts = (list: readonly Prompt[]): Map<string, Files> =>
    new Map(list.map(({ name, path }) => [name, claim([findFile(files, path) ?? []].flat(), path.length)]));
  const skills = new Map(
    components.skills.map(({ name, path }) => [
      name,
      claim(filesUnder(files, path), path === "." ? 0 : path.length + 1),
    ]),
  );
  const settings = (["tools", "requires", "adapters"] as const).flatMap((group) =>
    Object.entries(components[group]).map(([key, value]) => [`${group}.${key}`, JSON.stringify(value)] as const),
  );
  const [commands, agents] = [prompts(components.commands), prompts(components.agents)];
  return { skills, commands, agents, others, settings: new Map(settings) };
}

function diffComponents(before: ReadonlyMap<string, Files>, after: ReadonlyMap<string, Files>): ComponentChange[] {
  return pair(before, after)
    .map(({ key, change, was = new Map(), now = new Map() }) => ({ name: key, change, files: diffFiles(was, now) }))
    .filter(({ files }) => files.length > 0);
}

function diffFiles(before: Files, after: Files): FileChange[] {
  return pair(before, after).flatMap(({ change, was, now }): FileChange[] => {
    const path = now?.path ?? was?.path ?? "";
    if (!was || !now) return [{ path, change }];
    const modeChanged = was.executable !== now.executable;
    if (was.sha256 === now.sha256 && !modeChanged) return [];
    const from = was.path === path ? {} : { from: was.path };
    return [{ path, change, ...from, ...(modeChanged && { executable: now.executable === true }) }];
  });
}

function pair<Value>(
  before: ReadonlyMap<string, Value>,
  after: ReadonlyMap<string, Value>,
): { key: string; change: ChangeKind; was?: Value; now?: Value }[] {
  return [...new Set([...before.keys(), ...after.keys()])].sort(compareText).map((key) => ({
    key,
    change: !before.has(key) ? "added" : after.has(key) ? "changed" : "removed",
    was: before.get(key),
    now: after.get(key),
  }));
}
