import type { Declaration } from "../../bundle/hook-dialects/manifest.ts";
import type { PluginSource } from "../../bundle/model.ts";
import { cleanPath } from "../../bundle/paths.ts";
import { defined } from "../../support/values.ts";
import type { Tree } from "../tree.ts";
import { listedPaths } from "./plugin.ts";

/** Undefined unless Claude Code's manifest or marketplace declares the source. */
export function claudePluginOf(declarations: readonly Declaration[]): PluginSource | undefined {
  if (!declarations.some(({ file }) => file.includes(".claude-plugin/"))) return undefined;
  const listed = (kind: string): string[] | undefined => listedPaths(declarations, kind)?.map(cleanPath);
  return defined({ format: "claude", commands: listed("commands"), agents: listed("agents") });
}

/** Claude Code loads no rules from a plugin, so there they count only if it is Cursor's plugin too. */
export function loadsRules(tree: Tree, declarations: readonly Declaration[]): boolean {
  return !claudePluginOf(declarations) || tree.has(".cursor-plugin/plugin.json");
}
