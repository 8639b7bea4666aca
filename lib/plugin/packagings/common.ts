import type { Prompt } from "../../bundle/model.ts";
import { findFile } from "../../bundle/paths.ts";
import { readJsonc } from "../../support/documents.ts";
import type { Draft } from "../packaging.ts";

export function omitAll(draft: Draft, kind: "commands" | "agents"): void {
  const noun = kind === "agents" ? "subagent" : "command";
  const prompts = draft.bundle.components[kind];
  if (prompts.length > 0) draft.omit(eachOf(noun, prompts), `the format has no ${noun}s`);
}

export function eachOf(noun: string, prompts: readonly Prompt[]): string {
  const names = prompts.map(({ name }) => name).join(", ");
  return prompts.length === 1 ? `The ${noun} ${names}` : `Each ${noun} (${names})`;
}

export function contentJson(draft: Draft, path: string): object | undefined {
  const value = findFile(draft.bundle.files, path) && readJsonc(draft.bundle.read(path), path);
  return typeof value === "object" && value !== null ? value : undefined;
}

/** pi and OpenCode both read package.json, and a bundled server may need what the source has in it. */
export function addPackageJson(draft: Draft, fields: object): void {
  draft.json("package.json", {
    ...draft.metadata,
    ...contentJson(draft, "package.json"),
    version: draft.metadata.version,
    ...fields,
  });
}
