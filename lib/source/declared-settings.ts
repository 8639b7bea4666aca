import { type Declaration, misshapen } from "../bundle/hook-dialects/manifest.ts";
import type { Setting } from "../bundle/model.ts";
import { asVariableName, namesIn } from "../bundle/settings.ts";
import { textOf } from "../support/files.ts";
import { compareText } from "../support/json.ts";
import { defined } from "../support/values.ts";
import { pluginSettings } from "./dialects/user-config.ts";
import { attempt, type Finding } from "./findings.ts";
import { MANIFEST_FILE, type Manifest } from "./manifest.ts";

/** The settings that skilloci.yaml and a plugin declare, sorted. The first to use a name wins. */
export function readSettings(manifest: Manifest, plugin: readonly Declaration[], findings: Finding[]): Setting[] {
  const own = Object.entries(manifest.settings ?? {}).map(([name, fields]) => {
    const { description, type, options, secret, required, default: fallback } = fields ?? {};
    if (secret && fallback !== undefined)
      throw misshapen(MANIFEST_FILE, `the secret ${name} has a default, which everyone who pulls could read`);
    return defined<Setting>({
      ...{ name, description, secret: secret || undefined, required: required || undefined },
      type: type === "string" ? undefined : type,
      default: fallback === undefined ? undefined : String(fallback),
      options: options?.map(String),
    });
  });
  const all = [...own, ...plugin.flatMap((one) => attempt(findings, one.file, () => pluginSettings(one)) ?? [])];
  const settings = all.filter(({ name }, index) => all.findIndex((one) => one.name === name) === index);
  for (const { name } of settings) {
    const twin = settings.find((one) => one.name !== name && asVariableName(one.name) === asVariableName(name));
    if (twin) throw misshapen(plugin[0]?.file ?? MANIFEST_FILE, `the settings ${name} and ${twin.name} are too alike`);
  }
  return settings.sort((a, b) => compareText(a.name, b.name));
}

/** Marks those that a text names, so that `config` can say when a new value needs a pull. */
export function markedInTexts(settings: readonly Setting[], texts: () => readonly Buffer[]): Setting[] {
  const named = settings.length > 0 ? texts().flatMap((bytes) => namesIn(textOf(bytes))) : [];
  return settings.map((setting) => (named.includes(setting.name) ? { ...setting, inTexts: true } : setting));
}
