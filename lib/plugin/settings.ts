// A native plugin has no launcher. A harness that has settings of its own asks for ours, and any other reads variables.
import type { Bundle } from "../bundle/model.ts";
import { pathInSkill } from "../bundle/paths.ts";
import { namedParts } from "../bundle/plugin-names.ts";
import {
  asVariableName,
  type KnownSetting,
  knownSettings,
  NAMED_SETTING,
  OPTION_PREFIX,
  ofSource,
} from "../bundle/settings.ts";
import { BUILT_IN_PROFILES } from "../harness/catalog.ts";
import { textOf } from "../support/files.ts";
import type { JsonObject } from "../support/json.ts";
import { defined } from "../support/values.ts";
import type { Draft } from "./packaging.ts";

export function declaredSettings({ bundle }: Pick<Draft, "bundle">): KnownSetting[] {
  return knownSettings(bundle.components).filter(({ fromEnvironment }) => !fromEnvironment);
}

/** The plugin's name comes first, so that a setting called `path` is not the user's PATH. */
export function variableOf({ metadata }: Draft, { key, exported, variable }: KnownSetting): string {
  return (exported && variable) || asVariableName(`${metadata.name}_${key}`).replace(/^\d/, "_$&");
}

/** What the launcher that a plugin carries knows of a setting. */
export interface CarriedSetting extends Pick<KnownSetting, "name" | "origin" | "default" | "required"> {
  /** Where the harness or the user puts its value. */
  readonly variable: string;
}

export function carriedSettings(draft: Draft, hasOptions: boolean): CarriedSetting[] {
  return declaredSettings(draft).map((setting) => {
    const { name, origin, required } = setting;
    const variable = hasOptions ? OPTION_PREFIX + asVariableName(setting.key) : variableOf(draft, setting);
    return { name, origin, required, default: setting.default, variable };
  });
}

export function asPlaceholder(draft: Draft, setting: KnownSetting): string {
  const fallback = setting.default ?? (setting.required ? undefined : "");
  return `\${${variableOf(draft, setting)}${fallback === undefined || fallback.includes("}") ? "" : `:-${fallback}`}}`;
}

export function optionKey({ key }: KnownSetting): string {
  return key.replace(/\W/g, "_");
}

export function asOption(setting: KnownSetting): JsonObject {
  const { name, description = name, type = "string", secret: sensitive, required, min, max, default: text } = setting;
  const typed = type === "number" ? Number(text) : type === "boolean" ? text === "true" : text;
  const fields = { type, title: name, description, sensitive, required, min, max };
  return defined({ ...fields, default: text === undefined ? undefined : typed }) as JsonObject;
}

/** For a folder that serves every format, whose texts are the source's. Claude Code fills in only its own spelling. */
export function unfilledSettings(bundle: Bundle, packaging: string): string[] {
  const settings = declaredSettings({ bundle });
  if (settings.length === 0) return [];
  const hasOptions = BUILT_IN_PROFILES.some((profile) => profile.packaging === packaging && profile.rootVariable);
  const unfilled = namedParts(bundle).flatMap((part) => {
    const path = part.kind === "skills" ? pathInSkill(part, "SKILL.md") : part.path;
    return Array.from(textOf(bundle.read(path)).matchAll(NAMED_SETTING)).flatMap(([written, name]) => {
      const setting = ofSource(settings, part).find((one) => one.name === name);
      const isFilled = !setting || (hasOptions && written === `\${user_config.${optionKey(setting)}}`);
      return isFilled ? [] : [`${written} in ${path}`];
    });
  });
  if (unfilled.length === 0) return [];
  return [`Nothing fills in ${[...new Set(unfilled)].join(", ")}. \`pull --plugin-dir\` does.`];
}
