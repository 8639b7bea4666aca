import { fillTemplate, SHELL_DEFAULT } from "../../bundle/placeholders.ts";
import { asVariableName } from "../../bundle/settings.ts";

const HARNESS_NAMES =
  "agents?|amp|claude|cline|codex|copilot|cursor|factory|gemini|github|grok|junie|kilo(?:code)?|kimi|kiro|omp|opencode|pi|qwen|roo|trae|vibe|windsurf";
const ROOT_NAMES = "(?:[A-Z]+_)?PLUGIN_ROOT|extensionPath";

/** A folder in which a harness keeps its own copy of skills. */
export const HARNESS_FOLDER = new RegExp(`(^|/)\\.(${HARNESS_NAMES})/`);
/** How harnesses are set up for work on the source itself. */
export const PROJECT_SETTINGS = new RegExp(`^(\\.(?!github/)(${HARNESS_NAMES})/|\\.mcp\\.json$|opencode\\.jsonc?$)`);
export const INSTALLED_SKILLS = new RegExp(`^\\.(${HARNESS_NAMES})/skills(/|$)`);
export const HARNESS_SKILLS_PATH = new RegExp(`(?:\\.(?:${HARNESS_NAMES})|\\.config/\\w+|_HOME\\}?)/skills/[\\w.-]+`);
export const PLUGIN_ROOT = new RegExp(`\\$\\{(?:${ROOT_NAMES})${SHELL_DEFAULT}\\}|\\$(?:${ROOT_NAMES})\\b`, "g");
/** One person's settings, which may hold tokens. */
export const PERSONAL_FILE = /(^|\/)(\.claude\/settings\.local\.json|CLAUDE\.local\.md)$/;

const asVariable = (id: string): string => `\${${asVariableName(id)}}`;

/** Each harness's placeholders, as the bundle's. */
export function neutralTemplate(text: string): string {
  return text
    .replace(PLUGIN_ROOT, () => "${PLUGIN_ROOT}")
    .replace(/\$\{[A-Z]+_PLUGIN_DATA\}/g, () => "${PLUGIN_DATA}")
    .replace(/\$\{(?:\/|pathSeparator)\}/g, "/")
    .replace(/\$\{(?:workspaceFolder|workspacePath|CLAUDE_PROJECT_DIR)\}/g, ".")
    .replace(/\$\{userHome\}/g, () => "${HOME}")
    .replace(/\$?\{env:(\w+)\}/g, (_, variable: string) => `\${${variable}}`)
    .replaceAll("${user_config.", () => "${settings.")
    .replace(/\$\{input:([\w.-]+)\}/g, (_, id: string) => asVariable(id));
}

/** For an environment value or a header, where `$TOKEN` can only mean the variable. */
export function neutralValue(text: string): string {
  return neutralTemplate(text).replace(
    /^(\w+ )?\$([A-Z_][A-Z0-9_]*)$/,
    (_, scheme = "", name) => `${scheme}\${${name}}`,
  );
}

export function hasUnknownPlaceholder(template: string): boolean {
  return fillTemplate(template.replaceAll("$${", ""), ({ fallback = "" }) => fallback).includes("${");
}

/** The paths that a shell line or a template names below the plugin root. */
export function pathsUnderRoot(text: string): string[] {
  const mentions = text.replace(PLUGIN_ROOT, "\0").matchAll(/"\0\/([^"$`*\0]+)"|\0"?\/([^\s"'`;|&)$*<>\0]+)/g);
  return [...mentions].map(([, quoted, bare]) => quoted ?? bare ?? "");
}
