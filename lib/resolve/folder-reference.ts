import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { isGitReference } from "../git/name.ts";
import { shellWord } from "../support/programs.ts";

/** Written so that it can only be a path. */
export function isFolderReference(text: string): boolean {
  return /^(\.\.?|~)([/\\]|$)|^([a-z]:)?[/\\]/i.test(text);
}

/** Written as a path, or the name of a folder that is there and of no registry. */
export function namesFolder(text: string, { cwd }: Context): boolean {
  if (isFolderReference(text)) return true;
  if (/[:\0]/.test(text) || /^[^/.]+\.[^/]*\/./.test(text)) return false;
  return statSync(resolve(cwd, text), { throwIfNoEntry: false })?.isDirectory() === true;
}

export function refuseFolder(text: string, context: Context): void {
  if (!namesFolder(text, context)) return;
  const other = isGitReference(text)
    ? `For the GitHub repository of that name, write github:${text}.`
    : "For an OCI layout or archive, write oci:DIR or oci-archive:FILE.";
  throw new SkillociError("invalid-input", `${text} is a local path, not a reference`, {
    hint: `To install a folder, run \`skilloci link ${shellWord(text)}\`. ${other}`,
  });
}
