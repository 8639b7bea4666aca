import type { Setting } from "../../bundle/model.ts";
import { installFolder, type PinnedServer } from "../../bundle/pins/match.ts";
import { placeholdersOf } from "../../bundle/placeholders.ts";
import { spellingsOf } from "../../bundle/settings.ts";
import { formsOf, type LocalTexts } from "../../bundle/surface/tool.ts";
import type { Context } from "../../context.ts";
import { type ServerValues, STAND_IN } from "../../settings/given.ts";
import { real } from "../confine/paths.ts";
import { isOwnSecret } from "../own-secrets.ts";
import type { PluginFolders } from "./command.ts";

/** What a tool may quote here, where its record has the author's paths and values, or a default. */
export function localTexts(
  { server, code }: PinnedServer,
  settings: readonly Setting[],
  { root, data }: PluginFolders,
  values: ServerValues,
  context: Context,
): LocalTexts {
  const texts = new Map<string, string[]>();
  const add = (recorded: string | undefined, value: string | undefined): void => {
    if (recorded && value) texts.set(recorded, [...(texts.get(recorded) ?? []), ...formsOf(value)]);
  };
  const addPath = (name: string, path: string): void => {
    for (const form of [path, real(path)]) add(`\${${name}}`, form);
  };
  addPath("PLUGIN_ROOT", root);
  // `pin` starts a server in its data folder, and a harness starts it in the project.
  for (const path of [data, context.cwd]) addPath("PLUGIN_DATA", path);
  if (code && code.kind !== "image") addPath("SERVER_ROOT", installFolder(code, context));
  for (const [key, value] of values.secrets) add(`\${${key}}`, value);
  for (const { variable, fallback } of placeholdersOf(server).filter((one) => !isOwnSecret(one.variable))) {
    const value = values.placeholders.get(variable) ?? (context.env[variable] || fallback);
    for (const recorded of [`\${${variable}}`, fallback, STAND_IN]) add(recorded, value);
  }
  for (const setting of settings.filter((one) => one.default !== undefined))
    for (const spelling of spellingsOf(setting)) add(String(setting.default), values.placeholders.get(spelling));
  return texts;
}
