import { messageOf } from "../errors.ts";
import { readIfPresent, textOf } from "../support/files.ts";
import { isRecord, listOf } from "../support/values.ts";
import type { ManagedSettings, Stop } from "./model.ts";

export interface FoundSetting extends Stop {
  readonly value: unknown;
}

export interface ManagedFiles extends Pick<ManagedSettings, "files" | "problems" | "hasEntry"> {
  /** A dotted key's value in each file that sets it. The last is the one that counts. */
  all(setting: string): FoundSetting[];
  /** The setting, if the value that counts is this one. */
  is(setting: string, value: unknown): Stop | undefined;
}

export function managedEntryArgs(harness: string, event: string): string {
  return `run dispatch ${harness} ${event} managed`;
}

/** `paths` go from the weakest to the strongest. */
export async function readManagedFiles(harness: string, paths: readonly string[]): Promise<ManagedFiles> {
  const documents = new Map<string, unknown>();
  const problems: string[] = [];
  for (const path of paths) {
    try {
      const bytes = readIfPresent(path);
      if (bytes) documents.set(path, await parse(textOf(bytes), path));
    } catch (error) {
      problems.push(`${path} cannot be read: ${messageOf(error).split("\n")[0]}`);
    }
  }
  const all = (setting: string): FoundSetting[] =>
    [...documents].flatMap(([file, document]) => {
      const value = setting.split(".").reduce(fieldOf, document);
      return value === undefined || value === null ? [] : [{ setting, file, value }];
    });
  const is = (setting: string, value: unknown): Stop | undefined => {
    const last = all(setting).at(-1);
    return last?.value === value ? last : undefined;
  };
  const hasEntry = (event: string): boolean =>
    all(`hooks.${event}`)
      .flatMap(({ value }) => listOf(value))
      .some((entry) => !fieldOf(entry, "matcher") && JSON.stringify(entry).includes(managedEntryArgs(harness, event)));
  return { files: [...documents.keys()], problems, all, is, hasEntry };
}

export function fieldOf(parent: unknown, key: string): unknown {
  return isRecord(parent) && Object.hasOwn(parent, key) ? parent[key] : undefined;
}

async function parse(text: string, path: string): Promise<unknown> {
  if (text.trim() === "") return {};
  if (path.endsWith(".toml")) return (await import("smol-toml")).parse(text);
  return (await import("../support/documents.ts")).readJsonc(Buffer.from(text), path);
}
