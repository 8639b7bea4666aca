import { posix } from "node:path";
import { versionOfTag } from "../oci/versions.ts";
import type { GitReference } from "./reference.ts";

/** A repository of several plugins tags each one by itself: `kit@1.1.0`, `kit--v1.1.0`, `kit-v1.1.0` or `kit/v1.1.0`. */
const PREFIXED = /^(.+?(?:@|--|[-/]))(v?\d+\.\d+\.\d+.*)$/;

/** Undefined unless the tag gives a version. */
export function splitTag(tag = ""): { readonly prefix: string; readonly version: string } | undefined {
  const [, prefix = "", rest = tag] = versionOfTag(tag) ? [] : (PREFIXED.exec(tag) ?? []);
  const version = versionOfTag(rest);
  return version ? { prefix, version } : undefined;
}

/** What comes before the version in the tags of this plugin or folder. */
export function prefixFor(tags: readonly string[], { repository, path }: GitReference, plugin?: string): string {
  const prefixes = prefixesIn(tags);
  const named = (name?: string): string | undefined =>
    prefixes.find((prefix) => prefix && posix.basename(prefix.replace(/(@|--|[-/])$/, "")) === name);
  const own = named(plugin) ?? named(path && posix.basename(path));
  return own ?? (prefixes.includes("") ? "" : (named(posix.basename(repository, ".git")) ?? ""));
}

/** One for each series of versions. The empty one comes first. */
export function prefixesIn(tags: readonly string[]): string[] {
  return [...new Set(tags.flatMap((tag) => splitTag(tag)?.prefix ?? []))].sort();
}

/** The tags that have the prefix, without it. */
export function tagsAfter(prefix: string, tags: readonly string[]): string[] {
  return tags.flatMap((tag) => (tag.startsWith(prefix) ? tag.slice(prefix.length) : []));
}
