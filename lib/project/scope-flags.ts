import { shellWord } from "../support/programs.ts";
import type { ScopeOptions } from "./workspace.ts";

/** The flags with which another command acts on the same install. */
export function scopeFlags({ global, project }: ScopeOptions): string[] {
  if (global) return ["--global"];
  return project ? ["--project", shellWord(project)] : [];
}
