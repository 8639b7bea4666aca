import * as v from "valibot";
import type { JsonObject } from "../support/json.ts";
import { recordOf } from "../support/validate.ts";
import { accessSchema } from "./access-schema.ts";
import { EXTRA_KINDS, SETTING_TYPES, TOOL_KINDS } from "./model.ts";
import { NAME_PATTERN } from "./paths.ts";
import { pinsSchema } from "./pins.ts";
import { SETTING_NAME } from "./settings.ts";

export const FORMAT_VERSION = 1;

export const nameSchema = v.pipe(v.string(), v.regex(NAME_PATTERN, "use letters, digits, `.`, `_` and `-`"));
export const sha256Schema = v.pipe(v.string(), v.regex(/^[a-f0-9]{64}$/, "expected a SHA-256 in hex"));

const text = v.optional(v.string());
const texts = v.array(v.string());
const textMap = recordOf(v.string(), v.string());
const yes = v.optional(v.literal(true));
// Whatever JSON.parse returns is JSON, so only the outermost object needs a check.
const asWritten = v.optional(v.looseObject({}) as v.GenericSchema<unknown, JsonObject>);

export const inventorySchema = v.array(
  v.object({
    path: v.string(),
    size: v.pipe(v.number(), v.integer(), v.minValue(0)),
    sha256: sha256Schema,
    executable: yes,
  }),
);

const grants = { allowedTools: v.optional(texts), runs: v.optional(texts), origin: text };
const prompts = v.array(v.object({ name: v.string(), path: v.string(), loose: yes, ...grants }));

const hook = v.object({
  name: v.optional(nameSchema),
  origin: text,
  on: v.string(),
  tools: v.optional(v.array(v.picklist(TOOL_KINDS))),
  matcher: text,
  run: v.optional(texts),
  shell: text,
  native: asWritten,
  timeout: v.optional(v.number()),
  access: v.optional(accessSchema),
  required: yes,
  dialect: v.optional(
    v.object({ harness: v.string(), event: v.pipe(v.string(), v.regex(/^[A-Za-z]+$/)), matcher: text }),
  ),
  extra: asWritten,
});

const serverOptions = { surface: v.optional(v.literal(false)), extra: asWritten, origin: text };
const server = v.variant("type", [
  v.object({
    type: v.literal("stdio"),
    command: v.string(),
    args: texts,
    env: textMap,
    cwd: text,
    installScripts: yes,
    access: v.optional(accessSchema),
    ...serverOptions,
  }),
  v.object({ type: v.picklist(["http", "sse"]), url: v.string(), headers: textMap, ...serverOptions }),
]);

const extra = v.object({ kind: v.picklist(EXTRA_KINDS), name: nameSchema, path: v.string(), origin: text });
const languageServer = v.object({
  name: nameSchema,
  command: v.string(),
  args: v.optional(texts),
  env: v.optional(textMap),
  extensionToLanguage: textMap,
  extra: asWritten,
  origin: text,
});

const plugin = v.object({
  format: v.string(),
  commands: v.optional(texts),
  agents: v.optional(texts),
  servers: v.optional(textMap),
  channels: v.optional(v.array(v.object({ server: v.string(), displayName: text }))),
  agent: text,
  themes: v.optional(texts),
});

export const settingNameSchema = v.pipe(v.string(), v.regex(SETTING_NAME, "takes letters, digits, `.`, `_` and `-`"));
export const variableSchema = v.pipe(v.string(), v.regex(/^\w+$/, "must be the name of a variable"));
export const settingsSchema = v.array(
  v.object({
    ...{ name: settingNameSchema, description: text, origin: text, type: v.optional(v.picklist(SETTING_TYPES)) },
    ...{ default: text, options: v.optional(texts), min: v.optional(v.number()), max: v.optional(v.number()) },
    ...{ secret: yes, required: yes, variable: v.optional(variableSchema), exported: yes, inTexts: yes },
  }),
);

const bindings = v.object({ actions: v.optional(textMap), roles: v.optional(textMap), tiers: v.optional(textMap) });

/** All of an origin but its name, which a catalogue checks less strictly. */
export const originFields = {
  from: v.string(),
  version: text,
  commit: text,
  digest: text,
  signedWith: v.optional(v.array(v.string())),
  license: text,
};

/** Unknown fields are ignored: a field that a reader must understand is announced in `requiredFeatures`. */
export const configSchema = v.object({
  formatVersion: v.literal(FORMAT_VERSION),
  requiredFeatures: v.optional(texts),
  name: nameSchema,
  version: text,
  description: text,
  license: text,
  author: v.optional(v.object({ name: v.string(), email: text, url: text })),
  homepage: text,
  repository: text,
  keywords: v.optional(texts),
  components: v.object({
    skills: v.array(v.object({ name: nameSchema, path: v.string(), variants: v.optional(texts), ...grants })),
    commands: prompts,
    agents: prompts,
    hooks: v.array(hook),
    mcpServers: recordOf(nameSchema, server),
    settings: v.optional(settingsSchema),
    extras: v.optional(v.array(extra)),
    languageServers: v.optional(v.array(languageServer)),
    omitted: v.optional(texts),
    namespace: v.optional(nameSchema),
    plugin: v.optional(plugin),
    instructions: v.optional(v.array(v.object({ path: v.string(), origin: text, harness: text }))),
    router: text,
    tools: textMap,
    requires: recordOf(
      v.string(),
      v.object({ skills: v.optional(texts), mcpServers: v.optional(texts), tools: v.optional(texts) }),
    ),
    adapters: recordOf(v.string(), v.object({ files: text, bindings: v.optional(bindings) })),
  }),
  pins: pinsSchema,
  origins: v.optional(recordOf(v.string(), v.object({ name: nameSchema, ...originFields }))),
  descriptions: v.optional(textMap),
  files: inventorySchema,
  adapters: inventorySchema,
});
