import { SkillociError } from "../../errors.ts";

/** A plugin manifest, or a marketplace's entry for the plugin. */
export interface Declaration {
  readonly file: string;
  readonly fields: Readonly<Record<string, unknown>>;
}

/** A repository often has one for each harness, all for the same plugin. The first is read. */
export const MANIFESTS = [
  ".claude-plugin/plugin.json",
  "plugin.json",
  ".github/plugin/plugin.json",
  ".plugin/plugin.json",
  ".codex-plugin/plugin.json",
  ".cursor-plugin/plugin.json",
  ".kimi-plugin/plugin.json",
  "gemini-extension.json",
  "qwen-extension.json",
];

export function misshapen(file: string, cause: string): SkillociError {
  return new SkillociError("invalid-input", `${file}: ${cause}`, {
    hint: "Correct that file; docs/reference/source-folder.md shows the forms that are read.",
  });
}
