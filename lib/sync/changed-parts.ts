import { isDeepStrictEqual } from "node:util";
import type { BundleIndex } from "../bundle/model.ts";
import { namedHooks } from "../bundle/parts.ts";
import { filesUnder, findFile } from "../bundle/paths.ts";

/** Parts, each as KIND:NAME. */
export interface PartChanges {
  readonly added: readonly string[];
  readonly updated: readonly string[];
  readonly removed: readonly string[];
}

export function changedParts(before: BundleIndex, after: BundleIndex): PartChanges {
  const [was, is] = [contentOfParts(before), contentOfParts(after)];
  return {
    added: [...is.keys()].filter((id) => !was.has(id)),
    updated: [...is.keys()].filter((id) => was.has(id) && !isDeepStrictEqual(was.get(id), is.get(id))),
    removed: [...was.keys()].filter((id) => !is.has(id)),
  };
}

function contentOfParts({ components, files }: BundleIndex): Map<string, unknown> {
  const { skills, commands, agents, hooks, mcpServers } = components;
  const withScripts = (declaration: object): unknown => {
    const text = JSON.stringify(declaration);
    return [text, files.filter(({ path }) => text.includes(path))];
  };
  return new Map<string, unknown>([
    ...skills.map(({ name, path }) => [`skill:${name}`, filesUnder(files, path)] as const),
    ...commands.map(({ name, path }) => [`command:${name}`, findFile(files, path)] as const),
    ...agents.map(({ name, path }) => [`agent:${name}`, findFile(files, path)] as const),
    ...namedHooks(hooks).map(({ name, ...hook }) => [`hook:${name}`, withScripts(hook)] as const),
    ...Object.entries(mcpServers).map(([name, server]) => [`server:${name}`, withScripts(server)] as const),
  ]);
}
