// A plugin's own way to declare settings: Claude's `userConfig`, and a Gemini extension's `settings`.
import * as v from "valibot";
import { settingNameSchema, variableSchema } from "../../bundle/config-schema.ts";
import type { Declaration } from "../../bundle/hook-dialects/manifest.ts";
import { SETTING_TYPES, type Setting } from "../../bundle/model.ts";
import { recordOf, validate } from "../../support/validate.ts";
import { defined, isRecord, listOf } from "../../support/values.ts";

const scalar = v.union([v.string(), v.number(), v.boolean()]);
const [text, flag, number] = [v.nullish(v.string()), v.nullish(v.boolean()), v.nullish(v.number())];
const userConfigSchema = recordOf(
  settingNameSchema,
  v.object({
    ...{ type: text, title: text, description: text, sensitive: flag, required: flag, min: number, max: number },
    default: v.nullish(v.union([scalar, v.array(scalar)])),
    options: v.nullish(v.array(scalar)),
    multiple: flag,
  }),
);
const extensionSchema = v.array(
  v.object({
    ...{ name: text, description: text, sensitive: flag },
    envVar: variableSchema,
  }),
);

export function pluginSettings({ file, fields }: Declaration): Setting[] {
  const hint = "Correct those fields; docs/guides/settings-and-secrets.md shows them.";
  // A channel's own are for its server.
  const tables = [fields, ...listOf(fields.channels).filter(isRecord)].map(({ userConfig }) =>
    validate(userConfigSchema, userConfig ?? {}, { what: `userConfig in ${file}`, hint }),
  );
  const variables = declaresVariables(fields)
    ? validate(extensionSchema, fields.settings, { what: `settings in ${file}`, hint })
    : [];
  return [
    ...tables
      .flatMap((table) => Object.entries(table))
      .map(([name, option]) =>
        defined<Setting>({
          name,
          description: option.description || option.title || undefined,
          type: SETTING_TYPES.find((type) => type === option.type && type !== "string" && !option.multiple),
          default: option.default === undefined || option.default === null ? undefined : listOf(option.default).join(),
          options: option.multiple ? undefined : option.options?.map(String),
          min: option.min ?? undefined,
          max: option.max ?? undefined,
          secret: option.sensitive || undefined,
          required: option.required || undefined,
        }),
      ),
    ...variables.map(({ name, description, sensitive, envVar }) =>
      defined<Setting>({
        name: envVar,
        description: description || name || undefined,
        secret: sensitive || undefined,
        variable: envVar,
        exported: true,
      }),
    ),
  ];
}

/** In a Claude plugin, `settings` is an object, and means the harness's own. */
export function declaresVariables({ settings }: Declaration["fields"]): boolean {
  return Array.isArray(settings) && settings.every(isRecord);
}
